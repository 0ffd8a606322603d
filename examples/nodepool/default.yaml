# The least that a pool needs. It launches any EFA type that a pod fits, reserved or on-demand, with no limit.
apiVersion: weft.sh/v1beta1
kind: EFANodePool
metadata:
  name: default
spec:
  nodeClassRef: {name: default}

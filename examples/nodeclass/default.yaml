# The least that a class needs. Nodes get every EFA, the latest AL2023 image and a 200Gi encrypted volume.
apiVersion: weft.sh/v1beta1
kind: EFANodeClass
metadata:
  name: default
spec:
  instanceProfile: my-cluster-node
  subnetSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}

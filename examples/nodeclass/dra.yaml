# EFAs handed out by the DRA driver, through the device class efa.networking.k8s.aws.
apiVersion: weft.sh/v1beta1
kind: EFANodeClass
metadata:
  name: dra
spec:
  instanceProfile: my-cluster-node
  subnetSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  efaDriver: DRA

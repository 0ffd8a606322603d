# Your own launch template as the base. Weft copies it, and adds the interfaces and the bootstrap.
apiVersion: weft.sh/v1beta1
kind: EFANodeClass
metadata:
  name: base-template
spec:
  instanceProfile: my-cluster-node
  subnetSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  launchTemplate:
    name: hardened-nodes
    version: $Latest

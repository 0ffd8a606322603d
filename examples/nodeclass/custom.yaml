# An image that Weft does not know. The user data is passed on unchanged, and must join the node itself.
apiVersion: weft.sh/v1beta1
kind: EFANodeClass
metadata:
  name: custom
spec:
  instanceProfile: my-cluster-node
  subnetSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  amiFamily: Custom
  amiSelectorTerms:
    - {name: my-efa-node-*, owner: self}
  kubelet:
    maxPods: 50
  userData: |
    #!/bin/bash
    /etc/eks/bootstrap.sh my-cluster --use-max-pods false \
      --kubelet-extra-args '--max-pods=50 --register-with-taints=weft.sh/unregistered:NoExecute'

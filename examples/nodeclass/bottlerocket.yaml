# Bottlerocket behind a forward proxy. Its NVIDIA image needs no GPU device plugin.
apiVersion: weft.sh/v1beta1
kind: EFANodeClass
metadata:
  name: bottlerocket
spec:
  instanceProfile: my-cluster-node
  subnetSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  amiSelectorTerms:
    - alias: bottlerocket@latest
  proxy:
    url: http://proxy.internal:3128
    noProxy: [.corp.example.com]
  userData: |
    [settings.kernel.sysctl]
    "vm.max_map_count" = "262144"

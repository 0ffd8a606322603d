# An exact layout for p4d.24xlarge, with one more security group on the primary. Types that cannot take it are not used.
apiVersion: weft.sh/v1beta1
kind: EFANodeClass
metadata:
  name: interfaces
spec:
  instanceProfile: my-cluster-node
  subnetSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {weft.sh/discovery: my-cluster}
  network:
    interfaces:
      - {networkCardIndex: 0, deviceIndex: 0, type: Interface, securityGroupIDs: [sg-0123456789abcdef0]}
      - {networkCardIndex: 0, deviceIndex: 1, type: EFAOnly}
      - {networkCardIndex: 1, deviceIndex: 0, type: EFAOnly}
      - {networkCardIndex: 2, deviceIndex: 0, type: EFAOnly}
      - {networkCardIndex: 3, deviceIndex: 0, type: EFAOnly}

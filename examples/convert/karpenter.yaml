# weft convert -f examples/convert/karpenter.yaml
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: training
spec:
  weight: 10
  template:
    metadata:
      labels:
        team: research
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: training}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [p5, p5en], minValues: 2}
        - {key: karpenter.sh/capacity-type, operator: In, values: [reserved, on-demand]}
      taints:
        - {key: nvidia.com/gpu, effect: NoSchedule}
      expireAfter: 720h
  limits:
    nvidia.com/gpu: 256
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 10m
    budgets:
      - nodes: "20%"
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: training
spec:
  role: KarpenterNodeRole-ml
  amiSelectorTerms:
    - alias: al2023@latest
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: ml}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: ml}
  capacityReservationSelectorTerms:
    - tags: {team: research}
  instanceStorePolicy: RAID0
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 500Gi, volumeType: gp3}
  kubelet:
    maxPods: 50
    imageGCHighThresholdPercent: 80
  tags:
    cost-center: "4200"

# Four nodes in one zone and placement group, whether or not pods wait. Resize it with kubectl scale.
apiVersion: weft.sh/v1beta1
kind: EFANodePool
metadata:
  name: fixed
spec:
  nodeClassRef: {name: default}
  replicas: 4
  requirements:
    - {key: node.kubernetes.io/instance-type, operator: In, values: [p4d.24xlarge]}
  disruption:
    budgets:
      - {nodes: "1"}
      - {nodes: "0", reasons: [Drifted], schedule: "0 8 * * 1-5", duration: 10h} # no upgrades in working hours

# CPU nodes for MPI jobs that can be restarted: spot where there is some, and on-demand otherwise.
apiVersion: weft.sh/v1beta1
kind: EFANodePool
metadata:
  name: spot
spec:
  nodeClassRef: {name: default}
  requirements:
    - {key: weft.sh/capacity-type, operator: In, values: [spot, on-demand]}
    - {key: weft.sh/instance-category, operator: In, values: [c, hpc]}
    - {key: weft.sh/instance-generation, operator: Gt, values: ["5"]}
  limits: {nodes: 64}
  disruption: {idleAfter: 1m}

# For weft-sandbox: an UltraServer of 9 nodes, and one of 18 that is made of two reservations.
addons: [gpu-operator, nvidia-dra]
reservations:
  - {id: cr-0a, capacityBlockID: cb-0036, kind: capacity-block, instanceType: p6e-gb200.36xlarge, zone: us-east-1a, count: 9}
  - {id: cr-0b, capacityBlockID: cb-0072, kind: capacity-block, instanceType: p6e-gb200.36xlarge, zone: us-east-1a, count: 9}
  - {id: cr-0c, capacityBlockID: cb-0072, kind: capacity-block, instanceType: p6e-gb200.36xlarge, zone: us-east-1a, count: 9}

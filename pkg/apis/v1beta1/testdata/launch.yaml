apiVersion: weft.sh/v1beta1
kind: EFALaunch
metadata:
  name: default-3f9a1c07be
spec:
  pool: default
  nodeClass: default
  instanceType: p5.48xlarge
  zone: us-east-1a
  capacityType: on-demand
  hourlyPrice: "55.04"
  efas: 32
  count: 2
  allOrNothing: true
  subnetID: subnet-0123456789abcdef0
  launchTemplate: weft-my-cluster-5d41402abc4b2a76
  gang: {id: q2xk7mzp4rty6wvb3ncd, name: ml/train}
status:
  instanceIDs: [i-0123456789abcdef0, i-0123456789abcdef1]
  ready: 2/2
  hourlyCost: "110.08"

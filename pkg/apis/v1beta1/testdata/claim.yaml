apiVersion: weft.sh/v1beta1
kind: EFANodeClaim
metadata:
  name: i-0123456789abcdef0
spec:
  pool: default
  nodeClass: default
  instanceType: p5.48xlarge
  zone: us-east-1a
  capacityType: on-demand
  efas: 32
  instanceID: i-0123456789abcdef0
  launch: default-3f9a1c07be
  devices: {nvidia.com/gpu: 8}
  booking:
    id: q2xk7mzp4rty6wvb3ncd
    gang: {id: q2xk7mzp4rty6wvb3ncd, name: ml/train}
    open: true
status:
  nodeName: ip-10-0-1-23.ec2.internal

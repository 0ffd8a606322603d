# For the sandbox only, which plays the driver for any pod of a dranet image. On EKS, install the aws-dranet chart.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: efa.networking.k8s.aws
spec:
  selectors:
    - cel: {expression: 'device.driver == "dra.net"'}
    - cel: {expression: 'device.attributes["dra.net"].pciDevice == "Elastic Fabric Adapter (EFA)"'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: dranet
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: dranet}
  template:
    metadata:
      labels: {app: dranet}
    spec:
      nodeSelector: {weft.sh/efa-driver: dra}
      tolerations: [{operator: Exists}]
      containers:
        - {name: dranet, image: example.com/dranet}

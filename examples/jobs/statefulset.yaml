# A StatefulSet is a gang of its replicas. Its first pod launches all the nodes.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shards
spec:
  replicas: 3
  serviceName: shards
  selector:
    matchLabels: {app: shards}
  template:
    metadata:
      labels: {app: shards}
    spec:
      nodeSelector:
        node.kubernetes.io/instance-type: p5.48xlarge
      containers:
        - name: shard
          image: example.com/trainer:1.0
          resources:
            limits:
              nvidia.com/gpu: 8
              vpc.amazonaws.com/efa: 32
              hugepages-2Mi: 5120Mi
              memory: 32Gi

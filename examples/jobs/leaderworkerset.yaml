# Each replica is a gang of its own: here, two gangs of a leader and a worker.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: serve
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        nodeSelector:
          node.kubernetes.io/instance-type: p5.48xlarge
        containers:
          - name: model
            image: example.com/server:1.0
            resources:
              limits:
                nvidia.com/gpu: 8
                vpc.amazonaws.com/efa: 32
                hugepages-2Mi: 5120Mi
                memory: 32Gi

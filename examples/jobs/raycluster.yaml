# The head and the workers are one gang. Workers that Ray adds later stay in its zone.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: rollouts
spec:
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
          - name: head
            image: rayproject/ray:2.52.0
            resources:
              requests: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          nodeSelector:
            node.kubernetes.io/instance-type: p5.48xlarge
          containers:
            - name: worker
              image: rayproject/ray:2.52.0-gpu
              resources:
                limits:
                  nvidia.com/gpu: 8
                  vpc.amazonaws.com/efa: 32
                  hugepages-2Mi: 5120Mi
                  memory: 32Gi

# The gang is the cluster that the job creates.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: tune
spec:
  entrypoint: python tune.py
  shutdownAfterJobFinishes: true
  rayClusterSpec:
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

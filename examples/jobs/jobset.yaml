# One gang: a driver that needs no EFA, and two Jobs of two workers each.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
spec:
  replicatedJobs:
    - name: driver
      template:
        spec:
          template:
            spec:
              containers:
                - name: driver
                  image: example.com/trainer:1.0
                  command: [python, drive.py]
                  resources:
                    requests: {cpu: "2", memory: 4Gi}
    - name: workers
      replicas: 2
      template:
        spec:
          completions: 2
          parallelism: 2
          template:
            spec:
              restartPolicy: Never
              nodeSelector:
                node.kubernetes.io/instance-type: p5.48xlarge
              containers:
                - name: trainer
                  image: example.com/trainer:1.0
                  command: [torchrun, --nproc-per-node=8, train.py]
                  resources:
                    limits:
                      nvidia.com/gpu: 8
                      vpc.amazonaws.com/efa: 32
                      hugepages-2Mi: 5120Mi
                      memory: 32Gi

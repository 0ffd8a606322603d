# A pod group makes a gang of any pods, here those of a plain Job.
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: sweep
spec:
  minMember: 2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
spec:
  completions: 2
  parallelism: 2
  template:
    metadata:
      annotations:
        scheduling.k8s.io/group-name: sweep
    spec:
      schedulerName: volcano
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

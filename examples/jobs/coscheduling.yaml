# The pod group of the coscheduling plugin, which pods join with a label.
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: ablate
spec:
  minMember: 2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: ablate
spec:
  completions: 2
  parallelism: 2
  template:
    metadata:
      labels:
        scheduling.x-k8s.io/pod-group: ablate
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

# A TrainJob takes its pods from a runtime, so weft plan needs both to see the node selector.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-p5
spec:
  mlPolicy:
    numNodes: 1
    torch: {}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                spec:
                  nodeSelector:
                    node.kubernetes.io/instance-type: p5.48xlarge
                  containers:
                    - name: node
                      image: example.com/trainer:1.0
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: distill
spec:
  runtimeRef:
    name: torch-p5
  trainer:
    numNodes: 3
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 8
        vpc.amazonaws.com/efa: 32
        hugepages-2Mi: 5120Mi
        memory: 32Gi

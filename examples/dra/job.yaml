# Two pods that each claim every EFA of a p5. They need a pool whose class has `efaDriver: DRA`.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: all-efas
spec:
  spec:
    devices:
      requests:
        - name: efa
          exactly: {deviceClassName: efa.networking.k8s.aws, allocationMode: All}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      nodeSelector:
        node.kubernetes.io/instance-type: p5.48xlarge
      resourceClaims:
        - {name: efa, resourceClaimTemplateName: all-efas}
      containers:
        - name: trainer
          image: example.com/trainer:1.0
          resources:
            limits: {nvidia.com/gpu: 8}
            claims: [{name: efa}]

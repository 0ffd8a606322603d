apiVersion: v2
name: weft
description: Just-in-time EC2 nodes for pods that request EFA
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.32.0-0"
home: https://github.com/weft-efa/weft
keywords: [aws, efa, autoscaling, gpu, hpc]

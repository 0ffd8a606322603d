# Quota for eight p5 nodes, behind the check in admission-check.yaml.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: p5
spec:
  nodeLabels:
    node.kubernetes.io/instance-type: p5.48xlarge
    # Karpenter and Cluster Autoscaler buy nothing for a pod that selects this label.
    weft.sh/pool: default
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: training
spec:
  namespaceSelector: {}
  admissionChecksStrategy:
    admissionChecks: [{name: weft}]
  resourceGroups:
    - coveredResources: [cpu, memory, hugepages-2Mi, nvidia.com/gpu, vpc.amazonaws.com/efa]
      flavors:
        - name: p5
          resources:
            - {name: cpu, nominalQuota: 1536}
            - {name: memory, nominalQuota: 16Ti}
            - {name: hugepages-2Mi, nominalQuota: 80Gi}
            - {name: nvidia.com/gpu, nominalQuota: 64}
            - {name: vpc.amazonaws.com/efa, nominalQuota: 256}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: training
spec:
  clusterQueue: training

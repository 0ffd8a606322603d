# Weft launches nodes for the workers. The launcher needs no EFA, so it gets room beside them or on any other node.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
spec:
  slotsPerWorker: 8
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: example.com/nccl-tests:1.0
              command: [mpirun, -np, "16", all_reduce_perf, -b, "8", -e, 8G, -f, "2"]
              resources:
                requests: {cpu: "2", memory: 4Gi}
    Worker:
      replicas: 2
      template:
        spec:
          nodeSelector:
            node.kubernetes.io/instance-type: p5.48xlarge
          containers:
            - name: worker
              image: example.com/nccl-tests:1.0
              resources:
                limits:
                  nvidia.com/gpu: 8
                  vpc.amazonaws.com/efa: 32
                  hugepages-2Mi: 5120Mi
                  memory: 32Gi

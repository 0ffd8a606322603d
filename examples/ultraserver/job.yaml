# An all-reduce over NVLink between the 72 GPUs of one UltraServer. It needs Kubeflow's MPI Operator, and NVIDIA's DRA
# driver and GPU Feature Discovery; see docs/capacity.md.
apiVersion: resource.nvidia.com/v1beta1
kind: ComputeDomain
metadata:
  name: all-reduce
spec:
  numNodes: 0
  channel:
    resourceClaimTemplate: {name: all-reduce-channel}
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: all-reduce
spec:
  slotsPerWorker: 4
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy: {cleanPodPolicy: Running}
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          restartPolicy: OnFailure
          # The image is for arm64, and a worker's node has it already.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector: &workers
                    matchLabels: {app: all-reduce-worker}
          nodeSelector:
            kubernetes.io/arch: arm64
          containers:
            - name: launcher
              image: &image registry.example.com/nccl-tests:arm64 # Use your own build of nccl-tests.
              command: [/bin/sh, -c]
              args:
                - >-
                  mpirun --allow-run-as-root -np 72 --bind-to none -x PATH -x LD_LIBRARY_PATH -x NCCL_DEBUG=INFO
                  all_reduce_perf -b 1M -e 8G -f 2 -g 1
    Worker:
      replicas: 18
      template:
        metadata:
          labels: {app: all-reduce-worker}
        spec:
          # This keeps the workers, and any that replaces one, in one NVLink domain.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: nvidia.com/gpu.clique
                  labelSelector: *workers
          resourceClaims:
            - {name: channel, resourceClaimTemplateName: all-reduce-channel}
          containers:
            - name: worker
              image: *image
              resources:
                claims: [{name: channel}]
                limits:
                  nvidia.com/gpu: 4
                  vpc.amazonaws.com/efa: 8
                  memory: 64Gi
              volumeMounts:
                - {name: shm, mountPath: /dev/shm}
          volumes:
            - name: shm
              emptyDir: {medium: Memory}

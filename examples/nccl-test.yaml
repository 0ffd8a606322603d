# An all-reduce over EFA between two nodes. It needs Kubeflow's MPI Operator; see docs/install.md.
# For another type, change the instance type and the EFA count: p5.48xlarge has 32, p5en.48xlarge 16.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: nccl-test
spec:
  slotsPerWorker: 8
  # The workers take minutes to get their nodes, which would use up the launcher's retries.
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy:
    # Deleting the workers at the end lets their nodes go idle.
    cleanPodPolicy: Running
    backoffLimit: 6
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          restartPolicy: OnFailure
          # The image is large, and a worker's node has it already.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels:
                      training.kubeflow.org/job-name: nccl-test
                      training.kubeflow.org/job-role: worker
          nodeSelector:
            kubernetes.io/arch: amd64
          containers:
            - name: launcher
              image: &image public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9
              command: [/bin/sh, -c]
              # NCCL_NET makes the test fail, where NCCL would otherwise fall back to TCP and pass slowly.
              args:
                - >-
                  /opt/amazon/openmpi/bin/mpirun --allow-run-as-root -np 16 --bind-to none
                  --mca pml ob1 --mca btl tcp,self
                  -x PATH -x LD_LIBRARY_PATH -x FI_PROVIDER=efa -x NCCL_NET=Libfabric -x NCCL_DEBUG=INFO
                  /opt/nccl-tests/build/all_reduce_perf -b 1M -e 2G -f 2 -g 1 -c 1
    Worker:
      replicas: 2
      template:
        spec:
          nodeSelector:
            # Selecting the pool keeps Karpenter from buying nodes for these pods too.
            weft.sh/pool: default
            node.kubernetes.io/instance-type: p4d.24xlarge
          containers:
            - name: worker
              image: *image
              resources:
                limits:
                  nvidia.com/gpu: 8
                  vpc.amazonaws.com/efa: 4
                  hugepages-2Mi: 5120Mi
                  memory: 64Gi
              volumeMounts:
                - {name: shm, mountPath: /dev/shm}
          volumes:
            - name: shm
              emptyDir: {medium: Memory}

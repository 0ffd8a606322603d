# weft convert -f examples/convert/eksctl.yaml --instance-profile ml-nodes
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: ml
  region: us-east-1
managedNodeGroups:
  - name: system
    instanceType: m6i.large
    desiredCapacity: 2
  - name: training
    instanceType: p5.48xlarge
    efaEnabled: true
    privateNetworking: true
    availabilityZones: [us-east-1b]
    minSize: 0
    maxSize: 16
    volumeSize: 500
    labels:
      team: research
    taints:
      - {key: nvidia.com/gpu, value: "true", effect: NoSchedule}
    capacityReservation:
      capacityReservationTarget:
        capacityReservationID: cr-0123456789abcdef0
    instanceMarketOptions:
      marketType: capacity-block
    preBootstrapCommands:
      - sysctl -w net.core.somaxconn=4096
    ssh:
      allow: true

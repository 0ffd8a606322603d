# Kueue admits a job that requests EFA only once Weft has all its nodes ready.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ProvisioningRequestConfig
metadata:
  name: weft
spec:
  provisioningClassName: atomic.weft.sh
  managedResources: [vpc.amazonaws.com/efa]
  parameters:
    # After an hour without capacity, let the next job in the queue have the quota.
    ValidUntilSeconds: "3600"
  retryStrategy: {backoffLimitCount: 24, backoffBaseSeconds: 60, backoffMaxSeconds: 1800}
  podSetUpdates:
    nodeSelector:
      - {key: topology.kubernetes.io/zone, valueFromProvisioningClassDetail: zone}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata:
  name: weft
spec:
  controllerName: kueue.x-k8s.io/provisioning-request
  parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: weft}

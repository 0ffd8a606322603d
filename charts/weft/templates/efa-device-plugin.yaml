{{- if .Values.efaDevicePlugin.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "weft.name" . }}-efa-device-plugin
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "weft.labels" . | nindent 4 }}
    app.kubernetes.io/component: efa-device-plugin
spec:
  selector:
    matchLabels:
      {{- include "weft.pluginSelector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "weft.pluginSelector" . | nindent 8 }}
    spec:
      priorityClassName: system-node-critical
      hostNetwork: true
      automountServiceAccountToken: false
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations:
        - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: weft.sh/pool, operator: Exists}
                  # The plugin and the DRA driver must never share a node.
                  - {key: weft.sh/efa-driver, operator: NotIn, values: [dra]}
      containers:
        - name: plugin
          image: {{ include "weft.image" (list .Values.efaDevicePlugin.image "latest") | quote }}
          imagePullPolicy: {{ .Values.efaDevicePlugin.image.pullPolicy }}
          resources:
            {{- toYaml .Values.efaDevicePlugin.resources | nindent 12 }}
          securityContext:
            privileged: true
            runAsUser: 0
          volumeMounts:
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
            - {name: infiniband, mountPath: /dev/infiniband}
            - {name: neuron, mountPath: /opt/aws/neuron}
      volumes:
        - name: device-plugins
          hostPath: {path: /var/lib/kubelet/device-plugins}
        - name: infiniband
          hostPath: {path: /dev/infiniband}
        - name: neuron
          hostPath: {path: /opt/aws/neuron}
{{- end }}

{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "weft.name" $ }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- merge (include "weft.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  weft.json: |
    {{- $.Files.Get "dashboards/weft.json" | trim | nindent 4 }}
{{- end }}
{{- end }}

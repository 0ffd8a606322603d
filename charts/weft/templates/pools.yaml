{{- $pools := .Values.nodePools }}
{{- $classes := .Values.nodeClasses }}
{{- if .Values.defaultPool.enabled }}
{{- $default := .Values.defaultPool }}
{{- $profile := required "Set defaultPool.instanceProfile to the instance profile of the nodes." $default.instanceProfile }}
{{- $terms := list (dict "tags" (dict "weft.sh/discovery" .Values.clusterName)) }}
{{- $class := dict "instanceProfile" $profile "subnetSelectorTerms" $terms "securityGroupSelectorTerms" $terms }}
{{- $pool := dict "nodeClassRef" (dict "name" "default") }}
{{- $classes = append $classes (dict "name" "default" "spec" (mergeOverwrite $class $default.classSpec)) }}
{{- $pools = append $pools (dict "name" "default" "spec" (mergeOverwrite $pool $default.poolSpec)) }}
{{- end }}
{{- range $kind, $objects := dict "EFANodeClass" $classes "EFANodePool" $pools }}
{{- range $objects }}
---
apiVersion: weft.sh/v1beta1
kind: {{ $kind }}
metadata:
  name: {{ .name | quote }}
  labels:
    {{- merge (include "weft.labels" $ | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml .spec | nindent 2 }}
{{- end }}
{{- end }}

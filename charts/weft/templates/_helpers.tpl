{{/* The name of the Deployment, and the stem of every other name. */}}
{{- define "weft.name" -}}
{{- contains "weft" .Release.Name | ternary .Release.Name (printf "%s-weft" .Release.Name) | trunc 45 | trimSuffix "-" -}}
{{- end -}}

{{- define "weft.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "weft.name" .) -}}
{{- end -}}

{{- define "weft.controllerSelector" -}}
app.kubernetes.io/name: weft
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: controller
{{- end -}}

{{- define "weft.pluginSelector" -}}
app.kubernetes.io/name: weft
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: efa-device-plugin
{{- end -}}

{{- define "weft.labels" -}}
app.kubernetes.io/name: weft
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The metadata of a namespaced object that belongs to the controller. */}}
{{- define "weft.metadata" -}}
name: {{ include "weft.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "weft.labels" . | nindent 2 }}
  app.kubernetes.io/component: controller
{{- end -}}

{{/* An image reference. Takes a list: the image's values, and the tag to use when they name none. */}}
{{- define "weft.image" -}}
{{- $image := first . -}}
{{- $image.repository }}:{{ $image.tag | default (last .) }}{{ with $image.digest }}@{{ . }}{{ end -}}
{{- end -}}

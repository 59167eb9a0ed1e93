{{/* Names are fixed: a garden has one admission controller, and the match conditions know its objects by name. */}}

{{/* Not empty in the guard's charts, which share some of these templates. */}}
{{- define "admission.guard" -}}
{{- if hasPrefix "garden-admission-guard" .Chart.Name }}true{{ end }}
{{- end }}

{{- define "admission.name" -}}
{{- if include "admission.guard" . }}garden-admission-guard{{ else }}gardener-admission-controller{{ end }}
{{- end }}

{{/* The garden's ServiceAccount, as a subject. gardener-operator makes the guard's. */}}
{{- define "admission.account" -}}
{{- $own := dict "name" (include "admission.name" .) "namespace" .Release.Namespace }}
{{- merge (dict "kind" "ServiceAccount") (((.Values.gardener).virtualCluster).serviceAccount | default $own) | toJson }}
{{- end }}

{{- define "admission.selector" -}}
app.kubernetes.io/name: {{ include "admission.name" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "admission.labels" -}}
{{ include "admission.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "admission.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "admission.labels" . | nindent 2 }}
{{- end }}

{{- define "admission.config" -}}
{{- $config := deepCopy .Values.config }}
{{- $fixed := dict "apiVersion" "admissioncontroller.config.gardener.cloud/v1alpha1" "kind" "AdmissionControllerConfiguration" }}
{{- $_ := set $fixed "server" (dict
  "webhooks" (dict "port" 2719 "tls" (dict "serverCertDir" "/etc/gardener-admission-controller/srv"))
  "healthProbes" (dict "port" 2722)
  "metrics" (dict "port" 2723)) }}
{{- if include "admission.guard" . }}{{ $_ = unset $fixed.server.webhooks "tls" }}{{ end }}
{{- if .Values.runtime.kubeconfigSecret }}
{{- $_ = set $fixed "gardenClientConnection" (dict "kubeconfig" "/etc/gardener-admission-controller/garden/kubeconfig") }}
{{- end }}
{{- mergeOverwrite $config $fixed | toYaml }}
{{- end }}

{{/* Not empty in shadow mode, which the value or the image's tag chooses. */}}
{{- define "admission.shadow" -}}
{{- if or (.Values.shadow).enabled (hasSuffix "-shadow" (.Values.image.tag | default "")) }}true{{ end }}
{{- end }}

{{/* The configured limits, as a JSON list. */}}
{{- define "admission.limits" -}}
{{ dig "server" "resourceAdmissionConfiguration" "limits" list .Values.config | toJson }}
{{- end }}

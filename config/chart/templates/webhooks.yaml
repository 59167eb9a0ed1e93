{{- if .Values.garden.enabled }}
{{- $table := .Files.Get "webhooks.yaml" | replace "namespace: RELEASE-NAMESPACE" (print "namespace: " (quote .Release.Namespace)) | replace "RELEASE-NAMESPACE" .Release.Namespace | fromYaml }}
{{- $caBundle := include "admission.caBundle" . }}

{{- $limitRules := list }}
{{- range $limit := include "admission.limits" . | fromJsonArray }}
{{- $rule := dict "operations" (list "CREATE" "UPDATE") }}
{{- range $key, $names := pick $limit "apiGroups" "apiVersions" "resources" }}
{{- /* The API server refuses anything beside a wildcard. */}}
{{- $_ := set $rule $key (has "*" $names | ternary (list "*") $names) }}
{{- end }}
{{- $limitRules = append $limitRules $rule }}
{{- end }}

{{- range $kind := list "Validating" "Mutating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: gardener-admission-controller
  labels:
    {{- include "admission.labels" $ | nindent 4 }}
  {{- if not $caBundle }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/gardener-admission-controller
  {{- end }}
webhooks:
{{- range $hook := get $table $kind }}
{{- if hasPrefix "validate-resource-size." $hook.name }}
{{- $_ := set $hook "rules" $limitRules }}
{{- end }}
{{- if $.Values.webhooks.url }}
{{- $_ := set $hook "clientConfig" (dict "url" (print (trimSuffix "/" $.Values.webhooks.url) $hook.clientConfig.service.path)) }}
{{- end }}
{{- with $caBundle }}
{{- $_ := set $hook.clientConfig "caBundle" . }}
{{- end }}
{{- if $hook.rules }}
{{ list $hook | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

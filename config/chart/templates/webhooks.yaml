{{- if .Values.garden.enabled }}
{{- $table := .Files.Get "webhooks.yaml" | fromYaml }}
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
{{- $rules := $hook.rulesFromLimits | default false | ternary $limitRules list }}
{{- range $hook.rules }}
{{- $api := index . 1 | splitList "/" }}
{{- $rules = append $rules (dict "operations" (first .) "apiGroups" (initial $api) "apiVersions" (rest $api) "resources" (last .)) }}
{{- end }}
{{- if $rules }}
  - name: {{ $hook.name }}.gardener.cloud
    admissionReviewVersions: [v1, v1beta1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    clientConfig:
      {{- if $.Values.webhooks.url }}
      url: {{ print (trimSuffix "/" $.Values.webhooks.url) $hook.path | quote }}
      {{- else }}
      service: {namespace: {{ $.Release.Namespace | quote }}, name: gardener-admission-controller, port: 443, path: {{ $hook.path }}}
      {{- end }}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      {{- range $rules }}
      - {{ toJson . }}
      {{- end }}
    {{- range $key, $selector := pick $hook "namespaceSelector" "objectSelector" }}
    {{ $key }}: {{ toJson $selector }}
    {{- end }}
    {{- if $hook.clients }}
    matchConditions:
      # The endpoint allows everyone else anyway, so they need not depend on it.
      - name: clients-only
        expression: {{ printf "has(request.userInfo.groups) && (%s)" $hook.clients | quote }}
    {{- else if $hook.namespaceSelector }}
    matchConditions:
      # The server's own objects and Helm's records can be written while it is down, even in a project's namespace.
      - name: not-own-objects
        expression: >-
          !(has(request.name) && (request.name.startsWith('gardener-admission-controller') || request.name.startsWith('sh.helm.release.v1.')) &&
          (has(request.namespace) ? request.namespace == '{{ $.Release.Namespace }}' && request.resource.resource != 'namespaces' &&
          !request.resource.group.endsWith('.gardener.cloud') : request.resource.group == 'rbac.authorization.k8s.io'))
      {{- if $hook.rulesFromLimits }}
      # A wildcard would cover the reviews that gardener-apiserver creates before it lets the server read the garden.
      - name: not-reviews
        expression: "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io'])"
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

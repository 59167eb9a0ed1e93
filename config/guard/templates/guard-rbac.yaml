{{- if .Values.garden.enabled }}
{{- $roles := dict "Role" (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create" "patch" "update")) }}
{{- /* Setting an owner needs delete, where the API server enforces that. */}}
{{- $_ := set $roles "ClusterRole" (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "verbs" (list "get" "create" "patch" "update" "delete")) }}
{{- range $kind, $rule := $roles }}
{{- $metadata := dict "name" "garden-admission-guard-own" }}
{{- if eq $kind "Role" }}{{ $_ := set $metadata "namespace" $.Release.Namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: [{{ set $rule "resourceNames" (list "garden-admission-guard") | toJson }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: garden-admission-guard-own}
subjects: [{{ include "admission.account" $ }}]
{{- end }}
---
# After the swap, our server has Gardener's role. It would refuse a WorkloadIdentity whose grant it cannot read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: garden-admission-swap}
rules: [{apiGroups: [security.gardener.cloud], resources: [workloadidentities], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: garden-admission-swap}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: garden-admission-swap}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: gardener-admission-controller}]
{{- end }}

{{- $name := include "admission.name" . }}
{{- $guard := include "admission.guard" . }}
{{- if or .Values.runtime.enabled (not $guard) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  {{- include "admission.metadata" . | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
{{- if .Values.garden.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "admission.labels" . | nindent 4 }}
rules:
  # Watched.
  - apiGroups: [core.gardener.cloud]
    resources: [backupbuckets, backupentries, controllerdeployments, controllerinstallations, projects, secretbindings, seeds, shoots]
    verbs: [get, list, watch]
  - {apiGroups: [seedmanagement.gardener.cloud], resources: [gardenlets, managedseeds], verbs: [get, list, watch]}
  - {apiGroups: [operations.gardener.cloud], resources: [bastions], verbs: [get, list, watch]}
  - {apiGroups: [security.gardener.cloud], resources: [credentialsbindings], verbs: [get, list, watch]}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [namespaces, serviceaccounts], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [garden-admission], verbs: [list, watch]}
  # Read when a request needs it.
  - {apiGroups: [""], resources: [secrets], verbs: [get{{ if not $guard }}, list{{ end }}]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [core.gardener.cloud], resources: [internalsecrets, shootstates], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
  - {apiGroups: [security.gardener.cloud], resources: [workloadidentities], verbs: [get]}
  {{- if not $guard }}
  # Tells whether kube-apiserver passes selectors on.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- end }}
  {{- if include "admission.shadow" . }}
  # The rest of the role of Gardener's controller.
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [list, watch]}
  - {apiGroups: [core.gardener.cloud], resources: [internalsecrets, shootstates], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  {{- end }}
  {{- range include "admission.limits" . | fromJsonArray }}
  {{- if and (hasKey . "count") (not (has "*" .resources)) (not (has "*" .apiGroups)) }}
  # Counted for a limit.
  - {apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson .resources }}, verbs: [list]}
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "admission.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects:
  - {{ include "admission.account" . }}
  {{- range .Values.garden.extraSubjects }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

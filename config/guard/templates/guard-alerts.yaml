{{- if and .Values.runtime.enabled .Values.serviceMonitor.enabled }}
{{- /* The server's alerts, for the guard's job. Those on the authorizers and on shadow mode are left out. */}}
{{- $all := .Files.Get "alerts.yaml" | replace "job=\"gardener-admission-controller\"" "job=\"garden-admission-guard\"" | replace "https://docs.example.org" .Values.docs | fromYaml }}
{{- $rules := list }}
{{- range (first $all.groups).rules }}
{{- if not (regexMatch "NoRule|UnknownRequests|UnsupportedVersion|ShadowDifference" .alert) }}
{{- $rules = append $rules (set . "alert" (replace "GardenerAdmissionController" "GardenAdmissionGuard" .alert)) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: garden-admission-guard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  groups:
    - name: garden-admission-guard
      rules:
        {{- toYaml $rules | nindent 8 }}
        - alert: GardenAdmissionGuardUnregistered
          expr: max(gardener_admission_controller_guard_registered) == 0
          for: 2m
          labels: {severity: critical, topology: garden}
          annotations:
            summary: The guard cannot keep its registration or its certificate, so seeds may not be isolated.
            description: Its log gives the cause. The command status tells whether the seeds are isolated.
            runbook_url: {{ .Values.docs }}/guard.md#what-it-keeps
{{- end }}

{{- $name := include "admission.name" . }}
{{- $guard := include "admission.guard" . }}
{{- if .Values.runtime.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  {{- include "admission.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "admission.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: 2719}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  {{- include "admission.metadata" . | nindent 2 }}
    app.kubernetes.io/component: metrics
  {{- if $guard }}
  annotations:
    networking.resources.gardener.cloud/from-all-garden-scrape-targets-allowed-ports: '[{"protocol":"TCP","port":2723}]'
  {{- end }}
spec:
  clusterIP: None
  selector:
    {{- include "admission.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 2723}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) .Values.serviceMonitor.labels (include "admission.labels" . | fromYaml) | toJson }}
spec:
  # The job's name is the one that the alerts expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "admission.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
{{- end }}
{{- end }}

{{- if .Values.runtime.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: gardener-admission-controller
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
  name: gardener-admission-controller-metrics
  {{- include "admission.metadata" . | nindent 2 }}
    app.kubernetes.io/component: metrics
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
  name: gardener-admission-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) .Values.serviceMonitor.labels (include "admission.labels" . | fromYaml) | toJson }}
spec:
  # The job is gardener-admission-controller, as it is under gardener-operator and in the alerts.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "admission.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
{{- end }}
{{- end }}

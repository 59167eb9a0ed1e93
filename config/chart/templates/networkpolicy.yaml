{{- if and .Values.runtime.enabled .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gardener-admission-controller
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "admission.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 2719}]
      {{- with $policy.webhooksFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{port: 2723}]
      {{- with $policy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress:
    # In a cluster that Gardener made, CoreDNS listens on 8053.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 8053, protocol: UDP}, {port: 8053}]
    - ports:
        {{- range $policy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
      {{- with $policy.apiServerTo }}
      to: {{ toJson . }}
      {{- end }}
{{- end }}

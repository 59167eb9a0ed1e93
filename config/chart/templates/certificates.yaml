{{- $certificates := .Values.certificates }}
{{- if and .Values.runtime.enabled (eq $certificates.source "generated") }}
{{- include "admission.generate" . }}
apiVersion: v1
kind: Secret
metadata:
  name: gardener-admission-controller-tls
  {{- include "admission.metadata" . | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml .Values.generatedData | nindent 2 }}
{{- end }}

{{- if and .Values.runtime.enabled (eq $certificates.source "cert-manager") }}
{{- $hosts := include "admission.hosts" . | fromJson }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: gardener-admission-controller
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  secretName: gardener-admission-controller-tls
  dnsNames: {{ toJson $hosts.dns }}
  {{- with $hosts.ips }}
  ipAddresses: {{ toJson . }}
  {{- end }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ $certificates.issuerRef | default (dict "name" "gardener-admission-controller-ca") | toJson }}
{{- if not $certificates.issuerRef }}
---
# A lasting CA: were the certificate self-signed, each renewal would change what kube-apiserver must trust.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: gardener-admission-controller-ca
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  secretName: gardener-admission-controller-ca
  isCA: true
  commonName: gardener-admission-controller-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: gardener-admission-controller-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: gardener-admission-controller-self-signed
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: gardener-admission-controller-ca
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  ca: {secretName: gardener-admission-controller-ca}
{{- end }}
{{- end }}

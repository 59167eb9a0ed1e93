{{- define "admission.tlsSecret" -}}
{{ .Values.certificates.secretName | default "gardener-admission-controller-tls" }}
{{- end }}

{{/* What the certificate covers, as JSON with the lists dns and ips. */}}
{{- define "admission.hosts" -}}
{{- $name := "gardener-admission-controller" }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $hosts := concat (list $name $service (print $service ".svc") (print $service ".svc.cluster.local")) .Values.certificates.extraHosts }}
{{- with .Values.webhooks.url }}{{ $hosts = append $hosts (urlParse .).hostname }}{{ end }}
{{- $dns := list }}
{{- $ips := list }}
{{- range $hosts | uniq | sortAlpha }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $ips = append $ips . }}{{ else }}{{ $dns = append $dns . }}{{ end }}
{{- end }}
{{- dict "dns" $dns "ips" $ips | toJson }}
{{- end }}

{{/*
Leaves the generated Secret's data in .Values.generatedData, so that every template sees the same keys.
The stored ones are kept. New hosts get a new certificate from the stored CA, which kube-apiserver trusts already.
*/}}
{{- define "admission.generate" -}}
{{- if not .Values.generatedData }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace "gardener-admission-controller-tls" }}
{{- $data := $stored.data | default dict }}
{{- $hosts := include "admission.hosts" . }}
{{- if ne (get $data "hosts") (b64enc $hosts) }}
{{- $ca := "" }}
{{- if get $data "ca.key" }}
{{- $ca = buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
{{- else }}
{{- $ca = genCAWithKey "gardener-admission-controller-ca" 3650 (genPrivateKey "ecdsa") }}
{{- end }}
{{- $names := fromJson $hosts }}
{{- $pair := genSignedCertWithKey "gardener-admission-controller" $names.ips $names.dns 3650 $ca (genPrivateKey "ecdsa") }}
{{- $data = dict "hosts" (b64enc $hosts) "ca.crt" (b64enc $ca.Cert) "ca.key" (b64enc $ca.Key) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $_ := set .Values "generatedData" $data }}
{{- end }}
{{- end }}

{{/* The webhooks' caBundle in base64, or nothing where cert-manager injects it. */}}
{{- define "admission.caBundle" -}}
{{- $certificates := .Values.certificates }}
{{- if $certificates.caBundle }}
{{- if contains "PRIVATE KEY" $certificates.caBundle }}{{ fail "certificates.caBundle holds a private key; give it certificates only" }}{{ end }}
{{- if not (contains "-----BEGIN CERTIFICATE-----" $certificates.caBundle) }}{{ fail "certificates.caBundle must be PEM text, not base64 or a path; use --set-file" }}{{ end }}
{{- $certificates.caBundle | trimPrefix "\ufeff" | b64enc }}
{{- else if not .Values.runtime.enabled }}
{{- fail "the garden part alone needs certificates.caBundle: the ca.crt of the runtime part's Secret" }}
{{- else if eq $certificates.source "generated" }}
{{- include "admission.generate" . }}
{{- get .Values.generatedData "ca.crt" }}
{{- else if eq $certificates.source "secret" }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace $certificates.secretName }}
{{- dig "data" "ca.crt" "" $stored | required (printf "cannot read ca.crt from the Secret %s; create it first, or set certificates.caBundle" $certificates.secretName) }}
{{- end }}
{{- end }}

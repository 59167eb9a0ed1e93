{{- /* Mistakes that involve two values, in words; the schema has the others. */}}
{{- $certificates := .Values.certificates }}
{{- if not (or .Values.runtime.enabled .Values.garden.enabled) }}
{{- fail "runtime.enabled and garden.enabled are both false, which leaves nothing to install" }}
{{- end }}
{{- if not (or .Values.runtime.enabled .Values.webhooks.url) }}
{{- fail "the garden part alone needs webhooks.url: where its kube-apiserver reaches the server" }}
{{- end }}
{{- if ne (eq $certificates.source "secret") (not (empty $certificates.secretName)) }}
{{- fail "certificates.source=secret and certificates.secretName go together" }}
{{- end }}
{{- if and $certificates.issuerRef (ne $certificates.source "cert-manager") }}
{{- fail "certificates.issuerRef needs certificates.source=cert-manager" }}
{{- end }}
{{- range $label, $_ := include "admission.selector" . | fromYaml }}
{{- if hasKey $.Values.podLabels $label }}{{ fail (printf "podLabels may not set %s, by which the Service finds its pods" $label) }}{{ end }}
{{- end }}

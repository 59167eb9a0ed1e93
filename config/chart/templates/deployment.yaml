{{- $name := include "admission.name" . }}
{{- $guard := include "admission.guard" . }}
{{- if .Values.runtime.enabled }}
{{- $config := include "admission.config" . }}
{{- $checksums := dict "checksum/config" (sha256sum $config) }}
{{- if eq .Values.certificates.source "generated" }}
{{- include "admission.generate" . }}
{{- $_ := set $checksums "checksum/certificate" (get .Values.generatedData "tls.crt" | sha256sum) }}
{{- end }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- if include "admission.shadow" . }}{{ $image = print (trimSuffix "-shadow" $image) "-shadow" }}{{ end }}
{{- with .Values.image.digest }}{{ $image = printf "%s@%s" $.Values.image.repository . }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  {{- include "admission.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  revisionHistoryLimit: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "admission.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) .Values.podLabels (include "admission.labels" . | fromYaml) | toYaml | nindent 8 }}
      annotations:
        {{- merge $checksums .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ not (or $guard .Values.runtime.kubeconfigSecret) }}
      # The server takes 5 s to leave the Service, and up to 20 s for the requests in flight.
      terminationGracePeriodSeconds: 30
      {{- $fromGardener := pick ((.Values.gardener).runtimeCluster | default dict) "priorityClassName" }}
      {{- range $key, $value := merge (pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations") $fromGardener }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "admission.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $name }}
          image: {{ quote $image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- if $guard }}
            - guard
            - {{ print "--url=" (.Values.webhooks.url | default (printf "https://%s.%s" $name .Release.Namespace)) | quote }}
            - {{ print "--namespace=" (required "gardener-operator sets gardener.virtualCluster.namespace" ((.Values.gardener).virtualCluster).namespace) | quote }}
            {{- end }}
            - --config=/etc/gardener-admission-controller/config/config.yaml
          ports:
            - {name: https, containerPort: 2719}
            - {name: probes, containerPort: 2722}
            - {name: metrics, containerPort: 2723}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: {{ if $guard }}1{{ else }}5{{ end }} # the guard registers itself 2 s after it is ready
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/gardener-admission-controller/config, readOnly: true}
            {{- if not $guard }}
            - {name: certificate, mountPath: /etc/gardener-admission-controller/srv, readOnly: true}
            {{- end }}
            {{- if .Values.runtime.kubeconfigSecret }}
            - {name: garden, mountPath: /etc/gardener-admission-controller/garden, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }} }
        {{- if not $guard }}
        - name: certificate
          secret:
            secretName: {{ include "admission.tlsSecret" . | quote }}
            defaultMode: 288 # 0440
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
        {{- end }}
        {{- with .Values.runtime.kubeconfigSecret }}
        - name: garden
          secret: {secretName: {{ quote . }}, defaultMode: 288}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  {{- include "admission.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "admission.selector" . | nindent 6 }}
{{- end }}

# The runtime part is the server. The garden part is its role and its webhook configurations.
# For two clusters, install the chart in each with the other part off.
runtime:
  enabled: true
  # A Secret whose key kubeconfig leads to the garden. Empty: this cluster, as the pod's ServiceAccount.
  kubeconfigSecret: ""
garden:
  enabled: true
  # Who gets the role besides the ServiceAccount, as subjects of a ClusterRoleBinding.
  extraSubjects: []

webhooks:
  # https://HOST[:PORT] at which the garden's kube-apiserver reaches the server. Empty: the Service in this cluster.
  url: ""

certificates:
  # generated: made at the first install and kept across upgrades. secret: secretName. cert-manager: issuerRef.
  source: generated
  # A Secret with tls.crt, tls.key and, unless caBundle is set, ca.crt.
  secretName: ""
  # An Issuer or ClusterIssuer. Empty: the chart adds a CA of its own.
  issuerRef: {}
  # Further DNS names and IP addresses. The Service's names and the host of webhooks.url are always covered.
  extraHosts: []
  # PEM certificates for kube-apiserver to trust, in place of the source's. The garden part alone needs it.
  caBundle: ""

# The server's configuration file, without its listeners and its kubeconfig. Give both parts the same limits.
config:
  logLevel: info
  logFormat: json
  gardenClientConnection:
    qps: 100
    burst: 130
  # mode: audit or enforce; rules: a mode for each rule; exceptions: a list of {rule, user} that stay at audit
  hardening: {}
  unknownRequests: deny
  featureGates: {}
  server:
    enableDebugHandlers: false
    resourceAdmissionConfiguration: {}
  debugging: {}

image:
  # The repository that you pushed the archive of make image to.
  repository: gardener-admission-controller
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

shadow:
  # Runs the tag X-shadow, in which Gardener's controller answers. Give both parts the same value.
  enabled: false

replicaCount: 2
resources:
  requests:
    cpu: 100m
    memory: 200Mi
priorityClassName: ""
nodeSelector: {}
tolerations: []
podLabels: {}
podAnnotations: {}

service:
  # Metrics have a Service of their own, which is never exposed.
  type: ClusterIP
  annotations: {}

serviceMonitor:
  enabled: false
  # The labels that your Prometheus selects.
  labels: {}

# No listener authenticates its callers, so name the peers. An empty list leaves its ports open to everyone.
networkPolicy:
  enabled: false
  # kube-apiserver and gardener-apiserver: both call the webhooks.
  webhooksFrom: []
  metricsFrom: []
  apiServerTo: []
  apiServerPorts: [443, 6443]

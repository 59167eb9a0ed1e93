# The guard's two charts are config/chart with these values and templates laid over it.
podLabels:
  networking.gardener.cloud/to-dns: allowed
  networking.resources.gardener.cloud/to-virtual-garden-kube-apiserver-tcp-443: allowed
service:
  annotations:
    networking.resources.gardener.cloud/from-all-webhook-targets-allowed-ports: '[{"protocol":"TCP","port":2719}]'
serviceMonitor:
  enabled: true
  labels: {prometheus: garden}
certificates:
  source: guard
# Where you publish the folder docs, for the alerts' runbook links.
docs: https://docs.example.org

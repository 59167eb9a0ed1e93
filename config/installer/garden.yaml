# gardener-apiserver on a runtime cluster, extending a virtual cluster. See docs/installer-input.md.
#   garden-installer apply -f garden.yaml --kubeconfig RUNTIME --virtual-kubeconfig VIRTUAL
apiVersion: garden-installer/v1alpha1
kind: Garden
namespace: garden
clusterIdentity: example-landscape
gardenerVersion: v1.150.0
highAvailability: true
topologyAwareRouting: true
workloadIdentityIssuer: https://discovery.garden.example.com/garden/workload-identity/issuer
etcdServers:
  - https://virtual-garden-etcd-main-client:2379
encryption:
  # Raise this to rotate the key, and then retireKeysBefore to drop the old one.
  keyGeneration: 1
  retireKeysBefore: 1
logging:
  level: info
  format: json
admission:
  enabled:
    - name: ShootTolerationRestriction
      config:
        apiVersion: shoottolerationrestriction.admission.gardener.cloud/v1alpha1
        kind: Configuration
        whitelist:
          - key: seed.gardener.cloud/protected
audit:
  # Events go nowhere until audit.webhook.kubeconfigFile names a receiver.
  policy:
    apiVersion: audit.k8s.io/v1
    kind: Policy
    omitStages: [RequestReceived]
    rules:
      - level: None
        verbs: [get, list, watch]
      - level: Metadata
shootAdminKubeconfigMaxExpiration: 8h

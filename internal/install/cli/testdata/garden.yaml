# Sets every key.
apiVersion: garden-installer/v1alpha1
kind: Garden
namespace: landscape
clusterIdentity: costs-$(MUCH)
gardenerVersion: v1.150.0
runtimeKubernetesVersion: 1.33
virtualKubernetesVersion: v1.33.4
images: [{name: gardener-apiserver, repository: registry.example.com/apiserver}]
highAvailability: true
replicas: 4
resources: {requests: {cpu: 1.5, memory: 1Gi}, limits: {memory: 2Gi}}
topologyAwareRouting: true
egress:
  - to: [{podSelector: {matchLabels: {app: etcd}}}, {ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]
    ports: [{port: 2379, endPort: 2380}, {protocol: TCP, port: https}]
accessTokenLifetime: 48h
etcdServers: ["https://etcd-0:2379", "https://etcd-1:2379"]
encryption: {resources: [shoots.core.gardener.cloud], keyGeneration: 3, retireKeysBefore: 2}
admission:
  enabled:
    - {name: ValidatingAdmissionWebhook, kubeconfigFile: webhook.kubeconfig}
    - name: Example
      config: {date: 2024-01-31, word: no, count: 3, share: 0.5, enabled: true, nothing: null, list: [a, {b: c}]}
    - name: ShootVPAEnabledByDefault
  disabled: [ShootQuotaValidator, ResourceQuota]
audit:
  policy: {rules: [{level: Metadata, resources: [{group: core.gardener.cloud, resources: [shoots]}]}]}
  webhook: {kubeconfigFile: webhook.kubeconfig, batchMaxSize: 30, version: audit.k8s.io/v1}
logging: {level: debug, format: text, verbosity: 0, httpAccessVerbosity: 3}
workloadIdentityIssuer: https://issuer.example.com
featureGates: {Second: false, First: true}
maxRequestsInflight: 800
maxMutatingRequestsInflight: 400
watchCacheSizes: {shoots.core.gardener.cloud: 500, projects.core.gardener.cloud: 0}
goawayChance: 0.001
shootAdminKubeconfigMaxExpiration: 1h

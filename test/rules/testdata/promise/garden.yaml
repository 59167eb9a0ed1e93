# The garden in which both halves of the promise are tested. All files of this folder use these short forms:
#
#   id(NAMESPACE/NAME)                 the id of the bootstrap token that is derived from that name
#   ...Ref: KIND [NAMESPACE/]NAME      a reference
#   ownerReferences: [KIND NAME [X]]   a controller reference, whose UID is wrong if X is there
#   request: CLIENT                    a request for that gardenlet's certificate
#   data: {KEY: TEXT}                  TEXT in base64
#
# The UID of a Seed or Shoot is uid-NAME.
parts:
  provider: &provider {type: local, region: one}
  shoot: &shoot
    cloudProfile: {kind: CloudProfile, name: local}
    region: one
    provider: {type: local, workers: [{name: pool, zones: [z1]}]}
    networking: {type: calico}
  config: &config {apiVersion: gardenlet.config.gardener.cloud/v1alpha1, kind: GardenletConfiguration}
  secret: &secret {type: Opaque, data: {key: value}}

objects:
  namespaces garden:
    metadata: {labels: {gardener.cloud/role: project, project.gardener.cloud/name: garden, app: gardener}}
  namespaces garden-dev: {metadata: {labels: {gardener.cloud/role: project, project.gardener.cloud/name: dev}}}
  projects garden: {spec: {namespace: garden}}
  projects dev: {spec: {namespace: garden-dev}}

  # Seed a has a Gardenlet and four children. Its template names DNS credentials that its Seed does not use yet.
  seeds a: {spec: {provider: *provider, backup: &backup-a {provider: local, credentialsRef: Secret garden/backup-a}}}
  gardenlets garden/a:
    spec:
      deployment: {helm: {ociRepository: {ref: "charts.example/gardenlet:v1", pullSecretRef: {name: pull}}}}
      config:
        <<: *config
        seedConfig: {spec: {backup: *backup-a, dns: {provider: {type: local, credentialsRef: Secret garden/dns-a}}}}
  backupbuckets uid-a:
    metadata: {ownerReferences: [Seed a]}
    spec: {seedName: a, provider: *provider, credentialsRef: Secret garden/backup-a}
  backupbuckets by-hand: {spec: {seedName: a, provider: *provider, credentialsRef: WorkloadIdentity garden/backup}}
  controllerinstallations dns-a:
    spec: {seedRef: {name: a}, registrationRef: {name: dns}, deploymentRef: {name: dns}}
  serviceaccounts seed-a/extension-dns: {}

  # Helm installed seed b, so it has no template.
  seeds b: {spec: {provider: *provider, backup: {provider: local, credentialsRef: Secret garden/backup-b}}}
  backupbuckets uid-b:
    metadata: {ownerReferences: [Seed b]}
    spec: {seedName: b, provider: *provider, credentialsRef: Secret garden/backup-b}
    status: {generatedSecretRef: {namespace: garden, name: generated-bucket-uid-b}}
  secrets garden/generated-bucket-uid-b: {<<: *secret, metadata: {ownerReferences: [BackupBucket uid-b]}}
  leases gardener-system-seed-lease/b: {metadata: {ownerReferences: [Seed b]}, spec: {holderIdentity: b}}
  controllerinstallations dns-b:
    spec: {seedRef: {name: b}, registrationRef: {name: dns}, deploymentRef: {name: private}}
  controllerdeployments private: {helm: {ociRepository: {ref: "charts.example/dns:v1", pullSecretRef: {name: admin}}}}
  serviceaccounts seed-b/extension-dns: {}

  # The children of a: c runs, d and e are yet to bootstrap, and old is being deleted.
  seeds c: {spec: {provider: *provider, backup: &backup-c {provider: local, credentialsRef: Secret garden/backup-c}}}
  managedseeds garden/c:
    spec:
      shoot: {name: host-c}
      gardenlet:
        bootstrap: BootstrapToken
        config:
          <<: *config
          seedConfig:
            spec:
              provider: *provider
              backup: *backup-c
              dns: {provider: {type: local, credentialsRef: Secret garden/dns-c}}
  backupbuckets uid-c:
    metadata: {ownerReferences: [Seed c]}
    spec: {seedName: c, provider: *provider, credentialsRef: Secret garden/backup-c}
  managedseeds garden/d:
    spec:
      shoot: {name: host-d}
      gardenlet:
        bootstrap: BootstrapToken
        config:
          <<: *config
          seedConfig:
            spec:
              provider: *provider
              backup: {provider: local, credentialsRef: Secret garden/backup-d}
              dns: {provider: {type: local, credentialsRef: Secret garden/dns-c}}
  managedseeds garden/e:
    spec:
      shoot: {name: host-e}
      gardenlet:
        bootstrap: ServiceAccount
        config: {<<: *config, seedConfig: {spec: {backup: {provider: local, credentialsRef: Secret garden/relic-e}}}}
  secrets garden/relic-e: {<<: *secret, metadata: {ownerReferences: [ManagedSeed e]}}
  seeds old: {spec: {provider: *provider}}
  managedseeds garden/old:
    metadata: {deletionTimestamp: "2000-01-01T00:00:00Z", finalizers: [gardener]}
    spec:
      shoot: {name: host-old}
      gardenlet:
        bootstrap: BootstrapToken
        config: {<<: *config, seedConfig: {spec: {backup: {provider: local, credentialsRef: Secret garden/relic-old}}}}
  secrets garden/relic-old: {<<: *secret, metadata: {ownerReferences: [ManagedSeed old]}}
  shoots garden/host-c: &host {spec: {<<: *shoot, seedName: a}, status: {seedName: a}}
  shoots garden/host-d: *host
  shoots garden/host-e: *host
  shoots garden/host-old: *host

  # An administrator has just bootstrapped seed new. Seed idle has no bucket yet, and far has lost its last Shoot.
  secrets kube-system/bootstrap-token-admin1: &token {type: bootstrap.kubernetes.io/token, data: {token-id: admin1}}
  secrets kube-system/bootstrap-token-admin2: {<<: *token, data: {token-id: admin2}}
  certificatesigningrequests of-new:
    spec:
      request: new
      username: "system:bootstrap:admin1"
      signerName: kubernetes.io/kube-apiserver-client
      usages: [digital signature, key encipherment, client auth]
  seeds idle: {spec: {provider: *provider}}
  seeds far: {spec: {provider: *provider}}
  backupbuckets uid-far: {spec: {seedName: far, provider: *provider, credentialsRef: Secret garden/backup-far}}

  # Shoots app, other and sub run on a, b and c. Shoot moving is leaving b for a, and a is restoring arrived.
  shoots garden-dev/app:
    metadata: {annotations: {authentication.gardener.cloud/issuer: managed}}
    spec:
      <<: *shoot
      seedName: a
      credentialsBindingName: app
      resources: [{name: x, resourceRef: ConfigMap tenant}, {name: z, resourceRef: WorkloadIdentity tenant}]
    status: {seedName: a, uid: uid-app, technicalID: shoot--dev--app}
  shoots garden-dev/other:
    spec: {<<: *shoot, seedName: b, credentialsBindingName: other}
    status: {seedName: b, uid: uid-other, technicalID: shoot--dev--other}
  shoots garden-dev/sub:
    spec: {<<: *shoot, seedName: c, credentialsBindingName: app}
    status: {seedName: c, uid: uid-sub, technicalID: shoot--dev--sub}
  shoots garden-dev/moving:
    metadata: {labels: {name.seed.gardener.cloud/a: "true", name.seed.gardener.cloud/b: "true"}}
    spec: {<<: *shoot, seedName: a}
    status:
      {seedName: b, uid: uid-moving, technicalID: shoot--dev--moving, lastOperation: {type: Migrate, state: Processing}}
  shoots garden-dev/arrived:
    spec: {<<: *shoot, seedName: a}
    status:
      seedName: a
      uid: uid-arrived
      technicalID: shoot--dev--arrived
      lastOperation: {type: Restore, state: Processing}
  credentialsbindings garden-dev/app: {provider: {type: local}, credentialsRef: Secret garden-dev/cloud-app}
  credentialsbindings garden-dev/other: {provider: {type: local}, credentialsRef: Secret garden-dev/cloud-other}
  backupentries garden-dev/shoot--dev--other--uid-other:
    {metadata: {ownerReferences: [Shoot other]}, spec: {seedName: b, bucketName: uid-b}, status: {seedName: b}}
  backupentries garden-dev/shoot--dev--sub--uid-sub:
    {metadata: {ownerReferences: [Shoot sub]}, spec: {seedName: c, bucketName: uid-c}, status: {seedName: c}}
  backupentries garden-dev/shoot--dev--moving--uid-moving:
    metadata: {ownerReferences: [Shoot moving], labels: {name.seed.gardener.cloud/b: "true"}}
    spec: {seedName: b, bucketName: uid-b}
    status: {seedName: b}
  backupentries garden-dev/shoot--dev--arrived--uid-arrived:
    {metadata: {ownerReferences: [Shoot arrived]}, spec: {seedName: a, bucketName: uid-far}, status: {seedName: a}}
  bastions garden-dev/to-app:
    {metadata: {ownerReferences: [Shoot app]}, spec: {seedName: a, shootRef: {name: app}, providerType: local}}
  bastions garden-dev/to-sub:
    {metadata: {ownerReferences: [Shoot sub]}, spec: {seedName: c, shootRef: {name: sub}, providerType: local}}
  bastions garden-dev/to-moving:
    metadata: {ownerReferences: [Shoot moving], finalizers: [gardener]}
    spec: {seedName: b, shootRef: {name: moving}, providerType: local}
  shootstates garden-dev/other: {spec: {}}
  shootstates garden-dev/sub: {spec: {}}
  secrets garden-dev/other.ssh-keypair: *secret
  secrets garden-dev/sub.ssh-keypair: *secret
  secrets gardener-system-shoot-issuer/dev--uid-other: *secret
  internalsecrets garden-dev/other.ca-client: *secret
  configmaps garden-dev/other.ca-cluster: {}

  # Shoot root is self-hosted.
  shoots garden-dev/root:
    spec:
      <<: *shoot
      credentialsBindingName: root
      provider:
        type: local
        workers: [{name: cp, controlPlane: {backup: {provider: local, credentialsRef: Secret garden-dev/cloud-root}}}]
    status: {uid: uid-root, technicalID: shoot--dev--root}
  credentialsbindings garden-dev/root: {provider: {type: local}, credentialsRef: Secret garden-dev/cloud-root}
  controllerinstallations dns-root:
    spec: {shootRef: {namespace: garden-dev, name: root}, registrationRef: {name: dns}, deploymentRef: {name: dns}}

  # What an administrator has granted.
  secrets garden/granted:
    {<<: *secret, metadata: {annotations: {garden-admission/allowed-seeds: "a,b,garden-dev/root"}}}
  secrets garden/granted-by-gardener: {<<: *secret, metadata: {annotations: {seed.gardener.cloud/names: "b,c"}}}
  secrets garden-dev/granted-to-all: {<<: *secret, metadata: {annotations: {garden-admission/allowed-seeds: "*"}}}
  secrets garden/default-domain: {<<: *secret, metadata: {labels: {gardener.cloud/role: default-domain}}}
  secrets garden/internal-domain: {<<: *secret, metadata: {labels: {gardener.cloud/role: internal-domain}}}
  # These only look granted.
  secrets garden/granted-to-others: {<<: *secret, metadata: {annotations: {garden-admission/allowed-seeds: "ab,root"}}}
  secrets garden-dev/default-domain: {<<: *secret, metadata: {labels: {gardener.cloud/role: default-domain}}}

  secrets garden/admin: *secret
  secrets garden/pull: *secret
  secrets garden/backup-a: *secret
  secrets garden/backup-b: *secret
  secrets garden/backup-c: *secret
  secrets garden/backup-d: *secret
  secrets garden/backup-far: *secret
  secrets garden/backup-new: *secret
  secrets garden/dns-a: *secret
  secrets garden/dns-c: *secret
  secrets garden-dev/cloud-app: *secret
  secrets garden-dev/cloud-other: *secret
  secrets garden-dev/cloud-root: *secret
  secrets garden-dev/unused: *secret
  secrets seed-a/copied: *secret
  internalsecrets garden-dev/unused: *secret
  configmaps garden-dev/tenant: {}
  configmaps garden-dev/unused: {}
  configmaps kube-system/cluster-identity: {}
  configmaps kube-system/garden-admission: {}
  workloadidentities garden/backup: {spec: {audiences: [backup], targetSystem: {type: local}}}
  workloadidentities garden/admin: {spec: {audiences: [admin], targetSystem: {type: local}}}
  workloadidentities garden-dev/tenant: {spec: {audiences: [tenant], targetSystem: {type: local}}}
  serviceaccounts garden-dev/robot: {}

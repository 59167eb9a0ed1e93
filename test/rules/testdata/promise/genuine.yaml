# What a genuine gardenlet writes to garden.yaml, as validating admission sees it: with what the API servers fill in.
# Each story starts from that garden. A row is one sort of write; a step without one is somebody else's doing.
parts:
  finalize: &finalize {metadata: {finalizers: [gardener]}}
  release: &release {metadata: {finalizers: null}}
  deleting: &deleting {metadata: {deletionTimestamp: "2000-01-01T00:00:00Z"}}
  renew: &renew {metadata: {annotations: {gardener.cloud/operation: renew-kubeconfig}}}
  operated: &operated {metadata: {annotations: {gardener.cloud/operation: null}}}
  healthy: &healthy {status: {observedGeneration: 2, conditions: [{type: Healthy, status: "True"}]}}
  succeeded: &succeeded
    status: {observedGeneration: 2, lastOperation: {type: Reconcile, state: Succeeded, progress: 100}, lastError: null}
  rotated: &rotated {data: {key: rotated}}
  holdCredentials: &holdCredentials {metadata: {finalizers: [core.gardener.cloud/backupbucket]}}
  provider: &provider {type: local, region: one}
  ofProvider: &ofProvider {provider.extensions.gardener.cloud/local: "true"}
  onA: &onA {<<: *ofProvider, name.seed.gardener.cloud/a: "true"}
  reconcile: &reconcile {gardener.cloud/operation: reconcile, gardener.cloud/timestamp: "2000-01-01T00:00:00Z"}
  entry: &entry {<<: *reconcile, shoot.gardener.cloud/purpose: production}
  later: &later {metadata: {annotations: {gardener.cloud/timestamp: "2000-01-01T01:00:00Z"}}}
  request: &request
    spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [digital signature, key encipherment, client auth]}
  token: &token
    type: bootstrap.kubernetes.io/token
    data:
      token-secret: "0123456789abcdef"
      expiration: "2000-01-02T00:00:00Z"
      usage-bootstrap-authentication: "true"
      usage-bootstrap-signing: "true"
  account: &account
    {metadata: {labels: {controllerregistration.core.gardener.cloud/name: dns}}, automountServiceAccountToken: false}
  chart: &chart {ref: "charts.example/gardenlet:v1"}
  config: &config {apiVersion: gardenlet.config.gardener.cloud/v1alpha1, kind: GardenletConfiguration}

stories:
  a seed that Helm installed starts for the first time:
  - {do: DELETE certificatesigningrequests of-new}
  - {row: 1, as: "system:bootstrap:admin1", byRBAC: true, do: CREATE certificatesigningrequests seed-csr-1,
     usual: *request, with: {spec: {request: new}}}
  - {row: 38, as: new, do: DELETE secrets kube-system/bootstrap-token-admin1}
  - row: 2
    as: new
    do: CREATE seeds new
    with:
      metadata:
        annotations: {from: configuration}
        labels:
          <<: *ofProvider
          gardener.cloud/role: seed
          name.seed.gardener.cloud/new: "true"
          seed.gardener.cloud/provider: local
          seed.gardener.cloud/region: one
          dnsrecord.extensions.gardener.cloud/local: "true"
      spec: &new
        provider: *provider
        backup: {provider: local, credentialsRef: Secret garden/backup-new}
        dns:
          provider: {type: local, credentialsRef: Secret garden/dns-a}
          internal: {type: local, domain: internal.example, credentialsRef: Secret garden/internal-domain}
  - {row: 3, as: new, do: UPDATE seeds new,
     with: {spec: {dns: {defaults: [{type: local, domain: example, credentialsRef: Secret garden/default-domain}]}}}}
  - &selfUpgrade
    row: 7
    as: new
    do: CREATE gardenlets garden/new
    with:
      spec:
        deployment: {helm: {ociRepository: {<<: *chart, pullSecretRef: {name: pull}, caBundleSecretRef: {name: admin}}}}
        config: {<<: *config, seedConfig: {metadata: {name: new}, spec: *new}}
  - &lease {row: 6, as: new, do: CREATE leases gardener-system-seed-lease/new, with: {
      metadata: {ownerReferences: [{apiVersion: core.gardener.cloud/v1beta1, kind: Seed, name: new, uid: uid-new}]},
      spec: {holderIdentity: new, leaseDurationSeconds: 2}}}
  - *lease
  - {row: 6, as: new, do: UPDATE leases gardener-system-seed-lease/new,
     with: {spec: {renewTime: "2000-01-01T00:00:02.000000Z"}}}
  - {row: 3, as: new, do: UPDATE seeds new, with: *finalize}
  - row: 5
    as: new
    do: UPDATE seeds/status new
    with:
      status:
        gardener: {id: x, name: gardenlet-x, version: v1.150.0}
        clusterIdentity: new
        kubernetesVersion: v1.34.0
        capacity: {shoots: "250"}
        clientCertificateExpirationTimestamp: "2001-01-01T00:00:00Z"
  - {row: 5, as: new, do: UPDATE seeds/status new, with: *healthy}
  - &bucket
    row: 12
    as: new
    do: CREATE backupbuckets uid-new
    with:
      metadata: {ownerReferences: [Seed new], annotations: *reconcile, labels: *ofProvider}
      spec: {seedName: new, provider: *provider, credentialsRef: Secret garden/backup-new}
  - *bucket
  - {row: 13, as: new, do: UPDATE backupbuckets uid-new, with: *finalize}
  - {row: 34, as: new, do: UPDATE secrets garden/backup-new, with: *holdCredentials}
  # After each helm upgrade, long after the bootstrap.
  - {do: DELETE certificatesigningrequests seed-csr-1}
  - *selfUpgrade

  a seed restarts with other credentials:
  - {row: 3, as: a, do: UPDATE seeds a,
     with: {spec: {dns: {provider: {type: local, credentialsRef: Secret garden/dns-a}}}}}
  - {row: 3, as: c, do: UPDATE seeds c,
     with: {spec: {dns: {provider: {type: local, credentialsRef: Secret garden/dns-c}}}}}
  - {row: 3, as: b, do: UPDATE seeds b,
     with: {spec: {dns: {provider: {type: local, credentialsRef: Secret garden/granted-by-gardener}}}}}
  - row: 3
    as: b
    do: UPDATE seeds b
    with:
      metadata: {labels: {environment: live}, annotations: {from: configuration}}
      spec: {backup: {credentialsRef: Secret garden/granted, providerConfig: {immutable: true}}, taints: [{key: x}]}
  - row: 13
    as: b
    do: UPDATE backupbuckets uid-b
    with:
      metadata: {annotations: *reconcile}
      spec: {credentialsRef: Secret garden/granted, providerConfig: {immutable: true}}
  - {row: 34, as: b, do: UPDATE secrets garden/granted, with: *holdCredentials}
  - {do: UPDATE seeds b, with: {metadata: {annotations: {gardener.cloud/operation: renew-garden-access-secrets}}}}
  - {row: 3, as: b, do: UPDATE seeds b, with: *operated}

  a gardenlet renews its certificate:
  - {row: 1, as: a, do: CREATE certificatesigningrequests seed-csr-1, usual: *request, with: {spec: {request: a}}}
  - {row: 9, as: a, do: UPDATE gardenlets/status garden/a, with: *healthy}
  - {do: UPDATE gardenlets garden/a, with: *renew}
  - row: 36
    as: a
    do: CREATE secrets kube-system/bootstrap-token-id(garden/a)
    usual: *token
    with:
      data:
        token-id: "id(garden/a)"
        description: A bootstrap token for the Gardenlet for
          seedmanagement.gardener.cloud/v1alpha1.Gardenlet resource garden/a.
  - {row: 8, as: a, do: UPDATE gardenlets garden/a, with: *operated}
  - {row: 1, as: "system:bootstrap:id(garden/a)", byRBAC: true, do: CREATE certificatesigningrequests seed-csr-2,
     usual: *request, with: {spec: {request: a}}}
  - {row: 38, as: a, do: DELETE secrets kube-system/bootstrap-token-id(garden/a)}

  a bucket lives and goes:
  - {do: UPDATE backupbuckets uid-a, with: {metadata: {ownerReferences: null}}}
  - {row: 13, as: a, do: UPDATE backupbuckets uid-a, with: {metadata: {ownerReferences: [Seed a]}}}
  - {row: 13, as: a, do: UPDATE backupbuckets uid-a, with: *later}
  - {row: 13, as: a, do: UPDATE backupbuckets uid-a, with: *finalize}
  - {row: 34, as: a, do: UPDATE secrets garden/backup-a, with: *holdCredentials}
  - {row: 15, as: a, do: UPDATE backupbuckets/status uid-a,
     with: {status: {generatedSecretRef: {namespace: garden, name: generated-bucket-uid-a}, providerStatus: {x: z}}}}
  - &generated
    row: 33
    as: a
    do: CREATE secrets garden/generated-bucket-uid-a
    usual: *holdCredentials
    with: {type: Opaque, metadata: {ownerReferences: [BackupBucket uid-a]}, data: {key: value}}
  - *generated
  - {row: 33, as: a, do: UPDATE secrets garden/generated-bucket-uid-a, with: *rotated}
  - {row: 15, as: a, do: UPDATE backupbuckets/status uid-a, with: *succeeded}
  - {do: UPDATE seeds a, with: *deleting}
  - {row: 14, as: a, do: DELETE backupbuckets uid-a}
  - {row: 14, as: a, do: DELETE backupbuckets uid-a}
  - {row: 3, as: a, do: UPDATE seeds a, with: *release}

  a bucket is cleaned up:
  - {do: UPDATE backupbuckets uid-b, with: *finalize}
  - {do: UPDATE backupbuckets uid-b, with: *deleting}
  - {do: UPDATE secrets garden/generated-bucket-uid-b, with: *holdCredentials}
  - {do: UPDATE secrets garden/backup-b, with: {metadata: {finalizers: [gardener.cloud/gardener]}}}
  - {row: 33, as: b, do: UPDATE secrets garden/generated-bucket-uid-b, with: *release}
  - {row: 33, as: b, do: DELETE secrets garden/generated-bucket-uid-b}
  - {row: 34, as: b, do: UPDATE secrets garden/backup-b, with: *release}
  - {row: 13, as: b, do: UPDATE backupbuckets uid-b, with: *release}

  buckets that an administrator made:
  - {row: 13, as: a, do: UPDATE backupbuckets by-hand, with: *finalize}
  - {row: 41, as: a, do: UPDATE workloadidentities garden/backup, with: *holdCredentials}
  - {row: 42, as: a, do: CREATE workloadidentities/token garden/backup,
     with: {spec: {expirationSeconds: 21600, contextObject: {kind: BackupBucket, name: by-hand}}}}
  - {row: 41, as: a, do: UPDATE workloadidentities garden/backup, with: *release}
  - {do: CREATE backupbuckets shared,
     with: {spec: {seedName: a, provider: *provider, credentialsRef: Secret garden-dev/cloud-app}}}
  - {row: 34, as: a, do: UPDATE secrets garden-dev/cloud-app, with: &labelled {metadata: {
      finalizers: [core.gardener.cloud/backupbucket], labels: {provider.shoot.gardener.cloud/local: "true"}}}}

  a Shoot lives and goes:
  - {row: 20, as: a, do: UPDATE shoots garden-dev/app, with: *finalize}
  - {row: 21, as: a, do: UPDATE shoots/status garden-dev/app, with: *succeeded}
  - row: 21
    as: a
    do: UPDATE shoots/status garden-dev/app
    with:
      status:
        gardener: {version: v1.150.0}
        advertisedAddresses: [{name: external, url: "https://api.example"}]
        credentials: {rotation: {sshKeypair: {lastCompletionTime: "2000-01-01T00:00:00Z"}}}
  - {do: UPDATE shoots garden-dev/app, with: {metadata: {annotations: {gardener.cloud/operation: retry,
      shoot.gardener.cloud/tasks: deployInfrastructure, shoot.gardener.cloud/skip-readiness: "true"}}}}
  - {row: 20, as: a, do: UPDATE shoots garden-dev/app, with: {metadata: {annotations: {gardener.cloud/operation: null,
      shoot.gardener.cloud/tasks: null, shoot.gardener.cloud/skip-readiness: null}}}}
  - {row: 20, as: a, do: UPDATE shoots garden-dev/app,
     with: {metadata: {annotations: {gardener.cloud/operation: reconcile}}}}
  - {row: 20, as: a, do: UPDATE shoots garden-dev/app, with: {spec: {networking: {nodes: 10.0.0.0/16}}}}
  - &appEntry
    row: 16
    as: a
    do: CREATE backupentries garden-dev/shoot--dev--app--uid-app
    with:
      metadata:
        annotations: *entry
        labels: *onA
        ownerReferences: [{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: app, uid: uid-app,
          controller: true, blockOwnerDeletion: false}]
      spec: {seedName: a, bucketName: uid-a}
  - *appEntry
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/shoot--dev--app--uid-app, with: *later}
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/shoot--dev--app--uid-app, with: *finalize}
  - {row: 19, as: a, do: UPDATE backupentries/status garden-dev/shoot--dev--app--uid-app, with: {status: {seedName: a}}}
  - {row: 28, as: a, do: CREATE secrets garden-dev/app.ssh-keypair, usual: &ofApp {type: Opaque, data: {key: value},
      metadata: {ownerReferences: [Shoot app]}}, with: &ssh {metadata: {labels: {gardener.cloud/role: ssh-keypair}}}}
  - {row: 28, as: a, do: CREATE secrets garden-dev/app.ssh-keypair.old, usual: *ofApp, with: *ssh}
  - {row: 28, as: a, do: CREATE secrets garden-dev/app.ca-cluster, usual: *ofApp,
     with: {metadata: {labels: {gardener.cloud/role: ca-cluster}}}}
  - {row: 28, as: a, do: CREATE secrets garden-dev/app.monitoring, usual: *ofApp, with: {metadata: {
      labels: {gardener.cloud/role: monitoring}, annotations: {plutono-url: "https://a", prometheus-url: "https://b"}}}}
  - {row: 28, as: a, do: UPDATE secrets garden-dev/app.ssh-keypair, with: *rotated}
  - {row: 28, as: a, do: UPDATE secrets garden-dev/app.monitoring,
     with: {metadata: {annotations: {alertmanager-url: "https://c"}}}}
  - {row: 30, as: a, do: CREATE internalsecrets garden-dev/app.ca-client, usual: *ofApp,
     with: &caClient {metadata: {labels: {gardener.cloud/role: ca-client}}}}
  - {row: 30, as: a, do: UPDATE internalsecrets garden-dev/app.ca-client, with: *rotated}
  - {row: 31, as: a, do: CREATE configmaps garden-dev/app.ca-kubelet, with: {data: {ca.crt: x}, metadata: {
      ownerReferences: [Shoot app], labels: &published {gardener.cloud/role: ca-kubelet, shoot.gardener.cloud/name: app,
        shoot.gardener.cloud/uid: uid-app, gardener.cloud/update-restriction: "true"}}}}
  - {row: 31, as: a, do: CREATE configmaps garden-dev/app.ca-cluster, with: {data: {ca.crt: x}, metadata: {
      ownerReferences: [Shoot app],
      labels: {<<: *published, gardener.cloud/role: ca-cluster, discovery.gardener.cloud/public: shoot-ca}}}}
  - {row: 31, as: a, do: UPDATE configmaps garden-dev/app.ca-cluster, with: {data: {ca.crt: z}}}
  - {row: 32, as: a, do: CREATE secrets gardener-system-shoot-issuer/dev--uid-app, with: {type: Opaque,
      data: {jwks: x, openid-config: x}, metadata: {labels: {project.gardener.cloud/name: dev,
        shoot.gardener.cloud/name: app, shoot.gardener.cloud/namespace: garden-dev,
        discovery.gardener.cloud/public: serviceaccount}}}}
  - {row: 32, as: a, do: UPDATE secrets gardener-system-shoot-issuer/dev--uid-app, with: {data: {jwks: z}}}
  - {row: 42, as: a, do: CREATE workloadidentities/token garden-dev/tenant, with: {spec: {expirationSeconds: 21600}}}
  - {row: 22, as: a, do: CREATE shootstates garden-dev/app, usual: *later,
     with: &state {spec: {gardener: [{name: ca}]}}}
  - {row: 23, as: a, do: UPDATE shootstates garden-dev/app, with: {spec: {resources: [
      {apiVersion: v1, kind: Secret, name: ref-x, data: {}}], extensions: [{kind: Worker, resources: [
      {name: x, resourceRef: {apiVersion: v1, kind: Secret, name: ref-x}}]}]}}}
  - {row: 43, as: a, do: CREATE events garden-dev/app.1, with: {involvedObject: {kind: Shoot, name: app}, count: 1}}
  - {row: 43, as: a, do: UPDATE events garden-dev/app.1, with: {count: 2}}
  - {row: 29, as: a, do: DELETE secrets garden-dev/app.ssh-keypair}
  - {row: 29, as: a, do: DELETE secrets garden-dev/app.ssh-keypair}
  - {row: 29, as: a, do: DELETE secrets garden-dev/app.ssh-keypair.old}
  - {row: 29, as: a, do: DELETE secrets garden-dev/app.monitoring}
  - {do: UPDATE shoots garden-dev/app, with: *deleting}
  - {row: 32, as: a, do: DELETE secrets gardener-system-shoot-issuer/dev--uid-app}
  - {row: 23, as: a, do: UPDATE shootstates garden-dev/app, with: {metadata: {annotations: {
      confirmation.gardener.cloud/deletion: "true", gardener.cloud/timestamp: "2000-01-01T02:00:00Z"}}}}
  - {row: 23, as: a, do: DELETE shootstates garden-dev/app}
  - {row: 20, as: a, do: UPDATE shoots garden-dev/app, with: *release}
  # An entry outlives its Shoot by the grace period.
  - {do: DELETE shoots garden-dev/app}
  - {do: UPDATE backupentries garden-dev/shoot--dev--app--uid-app, with: *deleting}
  - {row: 19, as: a, do: UPDATE backupentries/status garden-dev/shoot--dev--app--uid-app, with: *succeeded}
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/shoot--dev--app--uid-app, with: *release}

  a Shoot takes over what an earlier one left:
  - {row: 28, as: b, do: UPDATE secrets garden-dev/other.ssh-keypair,
     with: {metadata: {ownerReferences: [Shoot other], labels: {gardener.cloud/role: ssh-keypair}}}}
  - {row: 32, as: b, do: DELETE secrets gardener-system-shoot-issuer/dev--uid-other}
  - {row: 32, as: b, do: DELETE secrets gardener-system-shoot-issuer/dev--uid-other}
  - {row: 18, as: b, do: DELETE backupentries garden-dev/source-shoot--dev--other--uid-other}

  a Shoot is new:
  - {do: UPDATE shoots garden-dev/sub, with: {status: null}}
  - {row: 21, as: c, do: UPDATE shoots/status garden-dev/sub,
     with: {status: {seedName: c, uid: uid-sub, technicalID: shoot--dev--sub}}}
  - {row: 28, as: a, do: CREATE secrets garden/host-c.ssh-keypair, usual: *ssh,
     with: {type: Opaque, metadata: {ownerReferences: [Shoot host-c]}}}

  a Shoot moves:
  - {row: 24, as: b, do: UPDATE bastions garden-dev/to-moving, with: *release} # spec.seedName becomes a
  - {row: 22, as: b, do: CREATE shootstates garden-dev/moving, usual: *later, with: *state}
  - {row: 17, as: b, do: UPDATE backupentries garden-dev/shoot--dev--moving--uid-moving,
     with: {spec: {seedName: a}, metadata: {labels: {name.seed.gardener.cloud/a: "true"}}}}
  - {row: 19, as: b, do: UPDATE backupentries/status garden-dev/shoot--dev--moving--uid-moving,
     with: &migrated {metadata: {labels: {name.seed.gardener.cloud/b: null}},
       status: {seedName: null, lastOperation: {type: Migrate, state: Succeeded}}}}
  - {row: 21, as: b, do: UPDATE shoots/status garden-dev/moving, with: *migrated}
  - {row: 21, as: a, do: UPDATE shoots/status garden-dev/moving,
     with: {status: {seedName: a, lastOperation: {type: Restore, state: Processing}}}}
  - &source
    row: 16
    as: a
    do: CREATE backupentries garden-dev/source-shoot--dev--moving--uid-moving
    with:
      metadata: {annotations: *entry, labels: *onA, ownerReferences: [Shoot moving]}
      spec: {seedName: a, bucketName: uid-b}
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/source-shoot--dev--moving--uid-moving, with: *finalize}
  - {row: 19, as: a, do: UPDATE backupentries/status garden-dev/source-shoot--dev--moving--uid-moving,
     with: {status: {seedName: a}}}
  - {row: 16, as: a, do: CREATE backupentries garden-dev/shoot--dev--moving--uid-moving,
     usual: {metadata: {ownerReferences: [Shoot moving]}}, with: &restore {spec: {seedName: a, bucketName: uid-a},
       metadata: {annotations: {<<: *entry, gardener.cloud/operation: restore}, labels: *onA}}}
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/shoot--dev--moving--uid-moving, with: *restore}
  - {row: 19, as: a, do: UPDATE backupentries/status garden-dev/shoot--dev--moving--uid-moving,
     with: {status: {seedName: a}}}
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/shoot--dev--moving--uid-moving, with: *operated}
  # A restoration that is tried again.
  - *source
  - {row: 17, as: a, do: UPDATE backupentries garden-dev/source-shoot--dev--moving--uid-moving,
     with: {metadata: {annotations: {backupentry.core.gardener.cloud/force-deletion: "true"}}}}
  - {row: 18, as: a, do: DELETE backupentries garden-dev/source-shoot--dev--moving--uid-moving}
  - {row: 23, as: a, do: DELETE shootstates garden-dev/moving}

  a Bastion and an extension:
  - {row: 24, as: a, do: UPDATE bastions garden-dev/to-app, with: *finalize}
  - {row: 25, as: a, do: UPDATE bastions/status garden-dev/to-app,
     with: {status: {ingress: {ip: 192.0.2.1}, observedGeneration: 1, expirationTimestamp: "2000-01-01T01:00:00Z"}}}
  - {row: 24, as: a, do: UPDATE bastions garden-dev/to-app,
     with: {metadata: {annotations: {confirmation.gardener.cloud/force-deletion: "true"}}}}
  - {row: 26, as: a, do: UPDATE controllerinstallations dns-a,
     with: &installed {metadata: {finalizers: [core.gardener.cloud/controllerinstallation]}}}
  - {row: 27, as: a, do: UPDATE controllerinstallations/status dns-a, with: &conditions {status: {
      conditions: [{type: Installed, status: "True"}]}}}
  - {row: 39, as: a, do: CREATE serviceaccounts seed-a/extension-dns-a, with: *account}
  - {row: 39, as: a, do: UPDATE serviceaccounts seed-a/extension-dns, with: *account}
  - {row: 39, as: a, do: CREATE serviceaccounts/token seed-a/extension-dns-a, with: {spec: {expirationSeconds: 43200}}}
  - {row: 39, as: a, do: DELETE serviceaccounts seed-a/extension-dns-a}
  - {row: 26, as: a, do: UPDATE controllerinstallations dns-a, with: *release}

  a parent bootstraps a child with a token:
  - {row: 10, as: a, do: UPDATE managedseeds garden/d, with: *finalize}
  - {row: 11, as: a, do: UPDATE managedseeds/status garden/d, with: *healthy}
  - row: 36
    as: a
    do: CREATE secrets kube-system/bootstrap-token-id(garden/d)
    usual: *token
    with:
      data:
        token-id: "id(garden/d)"
        description: A bootstrap token for the Gardenlet for
          seedmanagement.gardener.cloud/v1alpha1.ManagedSeed resource garden/d.
  - {do: UPDATE secrets kube-system/bootstrap-token-id(garden/d), with: {data: {expiration: "1999-01-01T00:00:00Z"}}}
  - {row: 37, as: a, do: UPDATE secrets kube-system/bootstrap-token-id(garden/d), with: *token}
  - {row: 1, as: "system:bootstrap:id(garden/d)", byRBAC: true, do: CREATE certificatesigningrequests seed-csr-1,
     usual: *request, with: {spec: {request: d}}}
  - {row: 38, as: d, do: DELETE secrets kube-system/bootstrap-token-id(garden/d)}
  - row: 2
    as: d
    do: CREATE seeds d
    with:
      metadata:
        labels: {gardener.cloud/role: seed, name.seed.gardener.cloud/a: "true", name.seed.gardener.cloud/d: "true"}
      spec:
        provider: *provider
        backup: {provider: local, credentialsRef: Secret garden/backup-d}
        dns: {provider: {type: local, credentialsRef: Secret garden/dns-c}}
  - {do: UPDATE managedseeds garden/d, with: *renew}
  - {row: 10, as: a, do: UPDATE managedseeds garden/d, with: *operated}

  a parent bootstraps a child with a ServiceAccount:
  - {row: 35, as: a, do: UPDATE secrets garden/relic-e,
     with: {metadata: {ownerReferences: null, labels: {secret.backup.gardener.cloud/status: previously-managed}}}}
  - {row: 40, as: a, do: CREATE serviceaccounts garden/gardenlet-bootstrap-e}
  - {row: 40, as: a, do: UPDATE serviceaccounts garden/gardenlet-bootstrap-e}
  - {row: 40, as: a, byRBAC: true, do: CREATE serviceaccounts/token garden/gardenlet-bootstrap-e,
     with: {spec: {expirationSeconds: 600}}}
  - row: 40
    as: a
    do: CREATE clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:gardenlet-bootstrap-e
    with:
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "gardener.cloud:system:seed-bootstrapper"}
      subjects: [{kind: ServiceAccount, namespace: garden, name: gardenlet-bootstrap-e}]
  - {row: 40, as: a,
     do: "UPDATE clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:gardenlet-bootstrap-e"}
  - {row: 1, as: "system:serviceaccount:garden:gardenlet-bootstrap-e", byRBAC: true,
     do: CREATE certificatesigningrequests seed-csr-1, usual: *request, with: {spec: {request: e}}}
  - {row: 40, as: e, do: DELETE serviceaccounts garden/gardenlet-bootstrap-e}
  - {row: 40, as: e,
     do: "DELETE clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:gardenlet-bootstrap-e"}

  a child goes:
  - {row: 4, as: a, do: DELETE seeds old}
  - {row: 35, as: a, do: DELETE secrets garden/relic-old}
  - {do: UPDATE shoots garden/host-old, with: {spec: {networking: {nodes: 10.0.0.0/16}}}}
  - row: 10
    as: a
    do: UPDATE managedseeds garden/old
    with:
      metadata: {finalizers: null}
      spec: {gardenlet: {config: {seedConfig: {spec: {networks: {nodes: 10.0.0.0/16}, provider: {zones: [z1]}}}}}}

  a self-hosted shoot connects:
  - {do: CREATE secrets kube-system/bootstrap-token-id(garden-dev/root), usual: *token,
     with: {data: {description: Used for connecting the self-hosted Shoot garden-dev/root to the garden}}}
  - {row: 1, as: "system:bootstrap:id(garden-dev/root)", byRBAC: true,
     do: CREATE certificatesigningrequests shoot-csr-1, usual: *request, with: {spec: {request: root}}}
  - {row: 38, as: root, do: DELETE secrets kube-system/bootstrap-token-id(garden-dev/root)}
  - {row: 7, as: root, do: CREATE gardenlets garden-dev/self-hosted-shoot-root,
     with: {spec: {deployment: {helm: {ociRepository: *chart}}, config: *config}}}
  - {row: 9, as: root, do: UPDATE gardenlets/status garden-dev/self-hosted-shoot-root, with: *healthy}
  - {do: UPDATE gardenlets garden-dev/self-hosted-shoot-root, with: *renew}
  - row: 36
    as: root
    do: CREATE secrets kube-system/bootstrap-token-id(garden-dev/root)
    usual: *token
    with:
      data:
        token-id: "id(garden-dev/root)"
        description: A bootstrap token for the Gardenlet for
          seedmanagement.gardener.cloud/v1alpha1.Gardenlet resource garden-dev/self-hosted-shoot-root.
  - {row: 8, as: root, do: UPDATE gardenlets garden-dev/self-hosted-shoot-root, with: *operated}
  - {row: 6, as: root, do: CREATE leases garden-dev/self-hosted-shoot-root, with: {spec: {holderIdentity: root},
      metadata: {ownerReferences: [{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: root, uid: uid-root}]}}}
  - {row: 6, as: root, do: UPDATE leases garden-dev/self-hosted-shoot-root,
     with: {spec: {renewTime: "2000-01-01T00:00:02.000000Z"}}}

  a self-hosted shoot is reconciled:
  - {row: 20, as: root, do: UPDATE shoots garden-dev/root, with: *finalize}
  - {row: 21, as: root, do: UPDATE shoots/status garden-dev/root, with: *succeeded}
  - row: 12
    as: root
    do: CREATE backupbuckets uid-root
    with:
      metadata: {annotations: *reconcile, labels: *ofProvider}
      spec: {shootRef: Shoot garden-dev/root, provider: *provider, credentialsRef: Secret garden-dev/cloud-root}
  - {row: 13, as: root, do: UPDATE backupbuckets uid-root, with: *finalize}
  - {row: 34, as: root, do: UPDATE secrets garden-dev/cloud-root, with: *labelled}
  - {row: 15, as: root, do: UPDATE backupbuckets/status uid-root,
     with: {status: {generatedSecretRef: {namespace: kube-system, name: generated-bucket-uid-root}}}}
  - {row: 33, as: root, do: CREATE secrets kube-system/generated-bucket-uid-root, usual: *holdCredentials,
     with: {type: Opaque, metadata: {ownerReferences: [BackupBucket uid-root]}}}
  - {row: 33, as: root, do: UPDATE secrets kube-system/generated-bucket-uid-root, with: *rotated}
  - row: 16
    as: root
    do: CREATE backupentries garden-dev/shoot--dev--root--uid-root
    with:
      metadata: {annotations: *entry, labels: *ofProvider, ownerReferences: [Shoot root]}
      spec: {shootRef: Shoot garden-dev/root, bucketName: uid-root}
  - {row: 17, as: root, do: UPDATE backupentries garden-dev/shoot--dev--root--uid-root, with: *finalize}
  - {row: 19, as: root, do: UPDATE backupentries/status garden-dev/shoot--dev--root--uid-root, with: *succeeded}
  - {row: 22, as: root, do: CREATE shootstates garden-dev/root, with: *state}
  - {row: 23, as: root, do: UPDATE shootstates garden-dev/root, with: *later}
  - {row: 28, as: root, do: CREATE secrets garden-dev/root.ssh-keypair,
     usual: &ofRoot {type: Opaque, metadata: {ownerReferences: [Shoot root]}}, with: *ssh}
  - {row: 29, as: root, do: DELETE secrets garden-dev/root.ssh-keypair}
  - {row: 30, as: root, do: CREATE internalsecrets garden-dev/root.ca-client, usual: *ofRoot, with: *caClient}
  - {row: 26, as: root, do: UPDATE controllerinstallations dns-root, with: *installed}
  - {row: 27, as: root, do: UPDATE controllerinstallations/status dns-root, with: *conditions}
  - {row: 39, as: root, do: CREATE serviceaccounts garden-dev/extension-shoot--root--dns-root, with: *account}
  - {row: 39, as: root, do: CREATE serviceaccounts/token garden-dev/extension-shoot--root--dns-root,
     with: {spec: {expirationSeconds: 43200}}}
  - {row: 39, as: root, do: DELETE serviceaccounts garden-dev/extension-shoot--root--dns-root}

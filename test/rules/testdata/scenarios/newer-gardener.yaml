# What Gardener does after v1.150.
audit: [granted-references, read-only-references, plain-secrets, bootstrap-identity]
garden:
- apiVersion: &core core.gardener.cloud/v1beta1
  kind: Seed
  metadata: {name: c, uid: uid-c}
  spec:
    provider: {region: eu}
    backup:
      provider: aws
      providerConfig: {immutable: true, days: 7}
      credentialsRef: &backup {apiVersion: v1, kind: Secret, namespace: garden, name: backup-c}
    resources: [{resourceRef: &identity {apiVersion: security.gardener.cloud/v1alpha1, kind: WorkloadIdentity, name: cloud}}]
- {apiVersion: *core, kind: BackupBucket, metadata: {name: of-c}, spec: {seedName: c, credentialsRef: *backup}}
- apiVersion: *core
  kind: Shoot
  metadata: {namespace: garden-dev, name: moving}
  spec: {seedName: c}
  status: {seedName: b, lastOperation: {type: LiveMigrate, state: Processing}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: moving}, spec: &copied {seedName: c, bucketName: theirs}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: moved}, spec: {seedName: c, bucketName: of-c}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: source-moved}, spec: *copied}
- apiVersion: *core
  kind: Shoot
  metadata: {namespace: garden-dev, name: plugged}
  spec: {kubernetes: {kubeAPIServer: {admissionPlugins: [{kubeconfigSecretName: plugin}]}}}
- apiVersion: seedmanagement.gardener.cloud/v1alpha1
  kind: ManagedSeed
  metadata: {namespace: garden, name: new}
  spec: {shoot: {name: child}, gardenlet: {bootstrap: ServiceAccount}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: garden, name: gardenlet-bootstrap-new}, secrets: [{name: listed}]}
- {apiVersion: security.gardener.cloud/v1alpha1, kind: CredentialsBinding, metadata: {namespace: garden-dev, name: identity}, credentialsRef: {<<: *identity, namespace: garden-dev}}
- {apiVersion: *core, kind: Shoot, metadata: {namespace: garden-dev, name: edge}, spec: {credentialsBindingName: identity}}

cases:
# A bucket follows its backup section.
- {as: c, to: &seed seed-restriction, ask: &create CREATE backupbuckets new, want: allowed passed, object: {spec: &matching {seedName: c, provider: {type: aws, region: eu}, providerConfig: {days: 7.0, immutable: true}, credentialsRef: *backup}}}
- {as: c, to: *seed, ask: *create, object: {spec: {<<: *matching, provider: {type: aws, region: us}}}, finding: matching-buckets}
- {as: c, to: *seed, ask: *create, object: {spec: {<<: *matching, provider: {type: gcp, region: eu}}}, finding: matching-buckets}
- {as: c, to: *seed, ask: *create, object: {spec: {<<: *matching, providerConfig: {days: 7}}}, finding: matching-buckets}
- {as: c, to: *seed, ask: *create, object: {spec: &foreign {<<: *matching, credentialsRef: {<<: *backup, name: admin}}}, finding: matching-buckets}
- {as: b, to: *seed, ask: *create, object: {spec: {seedName: b}}, finding: matching-buckets} # b has no backup section
- {as: child, to: *seed, ask: *create, object: {spec: {seedName: child}}, finding: matching-buckets, code: 500} # nor a Seed
- {as: c, to: *seed, ask: &update UPDATE backupbuckets of-c, object: {spec: *matching}, old: {spec: *foreign}, want: allowed passed}
- {as: c, to: *seed, ask: *update, object: {spec: *foreign}, old: {spec: *foreign}, want: allowed passed}
- {as: c, to: *seed, ask: *update, object: {spec: *foreign}, old: {spec: *matching}, finding: unchanged-spec}
- {as: c, to: *seed, ask: *update, object: {spec: {<<: *matching, shootRef: {name: x}}}, old: {spec: *matching}, finding: unchanged-spec}
- {as: c, to: *seed, ask: UPDATE backupbuckets theirs, object: {spec: {<<: *matching, seedName: b}}, old: {spec: {seedName: b}}, finding: unchanged-spec, also: [own-objects]}
- {as: c, to: *seed, ask: DELETE backupbuckets uid-c, old: {spec: {seedName: c}}, want: allowed passed}
- {as: c, to: *seed, ask: DELETE backupbuckets of-c, old: {spec: {seedName: c}}, want: allowed passed-since-v1.150}
- {as: c, to: *seed, ask: DELETE backupbuckets uid-c, old: {spec: {seedName: b}}, want: 403 not-own}
- {as: c, to: *seed, ask: DELETE backupbuckets uid-c, old: {spec: 5}, want: 400 malformed-object}
- {as: root, to: &shoot shoot-restriction, ask: *create, want: allowed passed, object: {spec: &hosted {shootRef: {namespace: garden-dev, name: root}, provider: {type: aws, region: eu}, credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-dev, name: root-backup}}}}
- {as: root, to: *shoot, ask: *create, object: {spec: &elsewhere {<<: *hosted, provider: {type: aws, region: us}}}, finding: matching-buckets}
- {as: root, to: *shoot, ask: UPDATE backupbuckets hosted, object: {spec: *hosted}, old: {spec: *elsewhere}, want: allowed passed}

# The source entry of a migration
- {as: c, to: *seed, ask: CREATE backupentries garden-dev/source-moving, object: &copy {metadata: {ownerReferences: [{kind: Shoot, name: moving}]}, spec: *copied}, want: allowed passed-since-v1.150}
- {as: c, to: *seed, ask: CREATE backupentries garden-dev/source-moved, object: *copy, want: allowed passed-since-v1.150}
- {as: c, to: *seed, ask: CREATE backupentries garden-dev/source-moved, object: {<<: *copy, spec: {seedName: c, bucketName: fair}}, finding: judged-creates}

# Creating what exists
- {as: a, to: *seed, ask: CREATE secrets garden/admin, finding: judged-creates}
- {as: a, to: *seed, ask: CREATE secrets garden/absent, want: 403 not-own}

# A seed does not manage itself.
- {as: b, to: *seed, ask: &own UPDATE gardenlets garden/b, object: &renew {metadata: {annotations: {gardener.cloud/operation: renew-kubeconfig}}}, finding: no-self-management}
- {as: b, to: *seed, ask: UPDATE gardenlets/status garden/b, object: *renew, finding: no-self-management}
- {as: b, to: *seed, ask: *own, object: *renew, old: *renew, want: allowed passed}
- {as: b, to: *seed, ask: *own, old: *renew, want: allowed passed}
- {as: a, to: *seed, ask: UPDATE managedseeds/metadata garden/child, object: {metadata: {annotations: {gardener.cloud/operation: force-redeploy}}}, old: *renew, finding: no-self-management}
- {as: root, to: *shoot, ask: UPDATE gardenlets garden-dev/self-hosted-shoot-root, object: *renew, finding: no-self-management}
- {as: a, to: *seed, ask: CREATE gardenlets garden/a, object: *renew, want: allowed passed}
- {as: a, to: *seed, ask: CREATE gardenlets garden/a, object: {spec: {kubeconfigSecretRef: {name: x}}}, finding: no-self-management}
- {as: child, to: *seed, ask: CREATE gardenlets garden/child, finding: no-self-management, also: [own-objects]}
- {as: a's extension, to: *seed, ask: DELETE seeds a, finding: no-self-management}

# Finalizers. Only the operator may list all Secrets, and for the user "unanswered" the review fails.
- {to: &finalizers finalizer-restriction, ask: &shoots UPDATE shoots garden-dev/app, old: &held {metadata: {finalizers: [gardener]}}, want: 403 protected-finalizer}
- {to: *finalizers, ask: CREATE secrets garden-dev/x, object: {metadata: {finalizers: [gardener.cloud/reference-protection]}}, want: 403 protected-finalizer}
- {to: *finalizers, ask: UPDATE shoots/metadata garden-dev/app, object: *held, want: 403 protected-finalizer}
- {to: *finalizers, ask: *shoots, object: {metadata: {finalizers: [mine, gardener]}}, old: *held, want: allowed not-applicable}
- {to: *finalizers, ask: *shoots, object: {metadata: {finalizers: 5}}, want: 500 malformed-object}
- {as: operator, to: *finalizers, ask: *shoots, old: *held, want: allowed passed}
- {as: unanswered, to: *finalizers, ask: *shoots, old: *held, want: 500 read-failed}
- {as: administrator, to: *finalizers, ask: *shoots, old: *held, want: allowed exempt}
- {as: controller, to: *finalizers, ask: *shoots, old: *held, want: allowed exempt}
- {as: gardenadm, to: *finalizers, ask: *shoots, old: *held, want: allowed exempt}
- {as: a's extension, to: *finalizers, ask: *shoots, old: *held, want: allowed exempt}

# The metadata subresource
- {as: a, ask: patch shoots/metadata garden-dev/app, want: allowed path-found}
- {as: b, ask: patch shoots/metadata garden-dev/app, want: no-opinion no-path}
- {as: a, ask: update shootstates/metadata garden-dev/app, want: allowed path-found}
- {as: a, ask: patch internalsecrets/metadata garden-dev/app.ca-client, want: allowed path-found}
- {as: a, ask: patch secrets/metadata garden-dev/app.monitoring, want: no-opinion wrong-subresource}
- {as: root, ask: patch shoots/metadata garden-dev/root, want: allowed path-found}
- {as: c, ask: update workloadidentities/metadata garden/cloud, want: allowed path-found}
- {as: c, ask: get workloadidentities/metadata garden/cloud, want: no-opinion wrong-verb}
- {as: &edge "gardener.cloud:system:shoot:garden-dev:edge", ask: patch workloadidentities/metadata garden-dev/cloud, want: allowed path-found}
- {as: root, ask: patch workloadidentities/metadata garden-dev/cloud, want: no-opinion no-path}
- {as: a, to: *seed, ask: UPDATE seeds/metadata child, want: 403 not-own}

# Grants that Gardener withdrew
- {as: c, ask: create workloadidentities/token garden/cloud, want: allowed path-found}
- {as: c, ask: patch workloadidentities garden/cloud, want: allowed path-found}
- {as: c, ask: create workloadidentities garden/cloud, finding: identity-tokens}
- {as: *edge, ask: get workloadidentities/token garden-dev/cloud, finding: identity-tokens}
- {as: a, ask: get secrets garden/listed, finding: account-secrets}

# A Secret that never had a kubeconfig
- {to: shoot-kubeconfig-secret-ref, ask: UPDATE secrets garden-dev/plugin, want: allowed passed-since-v1.150}
- {to: shoot-kubeconfig-secret-ref, ask: UPDATE secrets garden-dev/plugin, oldData: {kubeconfig: "{}"}, want: 403 kubeconfig-in-use}

# The creates of a shoot's client that Gardener does not register
- {as: root, to: *shoot, ask: CREATE shootstates garden-dev/app, want: 403 not-own}
- {as: root, to: *shoot, ask: CREATE leases garden-dev/self-hosted-shoot-app, want: 403 not-own}
- {as: root, to: *shoot, ask: CREATE serviceaccounts garden-dev/robot, want: 403 not-own}

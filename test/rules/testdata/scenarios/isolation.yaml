# A client's own writes give it nothing. The allowed cases are the writes in gardenlet's source.
garden:
- apiVersion: &core core.gardener.cloud/v1beta1
  kind: Seed
  metadata: {name: c, uid: uid-c}
  spec: &seed-c
    backup: {credentialsRef: &backup {apiVersion: v1, kind: Secret, namespace: garden, name: backup-c}}
    dns: {provider: {credentialsRef: &dns {<<: *backup, name: shared-dns}}}
- apiVersion: &management seedmanagement.gardener.cloud/v1alpha1
  kind: Gardenlet
  metadata: {namespace: garden, name: c, annotations: {gardener.cloud/operation: renew-kubeconfig}}
  spec: {config: {seedConfig: {spec: {dns: {internal: {credentialsRef: &templated {<<: *backup, name: templated}}}}}}}
- {apiVersion: *management, kind: Gardenlet, metadata: {namespace: garden-dev, name: self-hosted-shoot-root}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: of-c}, spec: {seedName: c, credentialsRef: {<<: *backup, name: earlier}}, status: {generatedSecretRef: {namespace: garden, name: generated-bucket-of-c}}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: oddly}, spec: {seedName: c, credentialsRef: {<<: *backup, name: x.monitoring}}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: of-b}, spec: {seedName: b, credentialsRef: {<<: *backup, name: backup-b}}, status: {generatedSecretRef: {namespace: garden, name: generated-bucket-of-b}}}
- apiVersion: *core
  kind: Shoot
  metadata: {namespace: garden-dev, name: moving, uid: uid-moving, annotations: {authentication.gardener.cloud/issuer: managed}}
  spec: {seedName: c, resources: [{resourceRef: &tenants {apiVersion: v1, kind: Secret, name: tenants}}, {resourceRef: {apiVersion: v1, kind: ConfigMap, name: notes}}]}
  status: {seedName: b, lastOperation: {type: Restore, state: Processing}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: moving}, spec: &copied {seedName: c, bucketName: of-b}}
- {apiVersion: *management, kind: ManagedSeed, metadata: {namespace: garden, name: new}, spec: {shoot: {name: child}, gardenlet: {bootstrap: ServiceAccount, config: {seedConfig: {spec: {dns: {provider: {credentialsRef: *templated}}}}}}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: granted, annotations: {garden-admission/allowed-seeds: "x , c,garden-dev/edge"}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: for-others, annotations: {garden-admission/allowed-seeds: "x, y"}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: by-gardener, annotations: {seed.gardener.cloud/names: "b,c"}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: child-backup, ownerReferences: &relic [{apiVersion: seedmanagement.gardener.cloud/v1alpha1, kind: ManagedSeed, name: child, controller: true}]}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden-dev, name: for-all, annotations: {garden-admission/allowed-seeds: "*"}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden-dev, name: for-namesake, annotations: {garden-admission/allowed-seeds: root}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden-dev, name: for-root, annotations: {garden-admission/allowed-seeds: garden-dev/root}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: domain, labels: {gardener.cloud/role: default-domain}}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden-dev, name: domain, labels: {gardener.cloud/role: default-domain}}}
- {apiVersion: security.gardener.cloud/v1alpha1, kind: CredentialsBinding, metadata: {namespace: garden-dev, name: half, annotations: {garden-admission/allowed-seeds: c}}, credentialsRef: {<<: *backup, name: admin}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: bootstrap-token-orphan}, stringData: {description: "A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.ManagedSeed resource garden/canary."}}
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: garden-admission}, data: {config.yaml: ""}}
- {apiVersion: *core, kind: Shoot, metadata: {namespace: kube-system, name: inside}, spec: {seedName: c, resources: [{resourceRef: {apiVersion: v1, kind: ConfigMap, name: garden-admission}}]}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: bootstrap-token-fcafec}, stringData: {description: Used for connecting the self-hosted Shoot garden-dev/edge to Gardener}}
- {apiVersion: *core, kind: Shoot, metadata: {namespace: garden-dev, name: edge}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: moved}, spec: {seedName: c, bucketName: of-c}, status: {seedName: a}}

cases:
# granted-references: a Seed
- {as: c, to: &seed seed-restriction, ask: &own UPDATE seeds c, object: {spec: &foreign {backup: {credentialsRef: &admin {<<: *backup, name: admin}}}}, finding: granted-references, says: "spec.backup.credentialsRef leads to Secret garden/admin, which was not granted to c. An administrator can grant it: kubectl annotate secrets admin -n garden garden-admission/allowed-seeds=c"}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: {<<: *backup, name: absent}}}}, finding: granted-references, says: "leads to Secret garden/absent, which was not granted to c. An administrator can"}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: {<<: *backup, name: "$(reboot)"}}}}, finding: granted-references, says: annotate secrets NAME -n}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: {<<: *backup, name: for-others}}}}, finding: granted-references, says: "for-others -n garden --overwrite garden-admission/allowed-seeds=x,y,c"}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: {<<: *backup, name: by-gardener}}}}, want: allowed passed}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: *admin}, dns: {provider: {credentialsRef: {<<: *backup, name: second}}}}}, finding: granted-references, says: "admin -n garden garden-admission/allowed-seeds=c\n"}
- {as: c, to: *seed, ask: *own, object: {spec: {newer: [{tokenRef: {name: admin}}]}}, finding: granted-references, says: tokenRef leads to Secret garden/admin}
- {as: c, to: *seed, ask: *own, object: {spec: {newer: {pullSecretName: admin}}}, finding: granted-references}
- {as: c, to: *seed, ask: *own, object: {spec: {newer: {pullSecretName: granted, name: admin, tokenRef: 1}}}, want: allowed passed}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {secretRef: {namespace: garden, name: admin}}}}, finding: granted-references}
- {as: c, to: *seed, ask: *own, object: {spec: {resources: [{resourceRef: {<<: *tenants, name: admin}}]}}, finding: granted-references}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: {<<: *tenants, namespace: garden-dev}}}}, finding: granted-references} # it has it only through a Shoot
- {as: c, to: *seed, ask: *own, object: {spec: {dns: {defaults: [{credentialsRef: {<<: *backup, name: domain}}, {credentialsRef: *admin}]}}}, finding: granted-references, says: garden/admin}
- {as: c, to: *seed, ask: *own, object: {spec: {dns: {defaults: [{credentialsRef: {<<: *backup, name: domain, namespace: garden-dev}}]}}}, finding: granted-references}
- {as: b, to: *seed, ask: UPDATE seeds b, object: {spec: &granted {backup: {credentialsRef: {<<: *backup, name: granted}}}}, finding: granted-references}
- {as: c, to: *seed, ask: *own, object: {spec: *granted}, want: allowed passed}
- {as: c, to: *seed, ask: *own, object: {spec: *foreign}, old: {spec: *foreign}, want: allowed passed}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: *dns}}}, want: allowed passed}
- {as: c, to: *seed, ask: *own, object: {spec: {backup: {credentialsRef: *templated}}}, want: allowed passed}
- {as: c, to: *seed, ask: *own, object: {spec: {dns: {defaults: [{credentialsRef: {<<: *backup, name: domain}}]}}}, want: allowed passed}
- {as: "gardener.cloud:system:seed:new", to: *seed, ask: CREATE seeds new, object: {spec: {dns: {provider: {credentialsRef: *templated}}}}, want: allowed passed}
- {as: "gardener.cloud:system:seed:new", to: *seed, ask: CREATE seeds new, object: {spec: *seed-c}, finding: granted-references}
- {as: both's extension, to: *seed, ask: UPDATE seeds both, object: {spec: *foreign}, finding: granted-references}
- {as: both's extension, to: *seed, ask: CREATE seeds other, finding: own-objects}
- {as: both's extension, to: &shoot shoot-restriction, ask: CREATE leases seed-both/leader, want: allowed passed}

# A template gives no access itself, but the Seed could then name what it names.
- {as: &older "gardener.cloud:system:seed:both", to: *seed, ask: CREATE gardenlets garden/both, object: {spec: {config: {seedConfig: {spec: {dns: {provider: {credentialsRef: *admin}}}}}}}, finding: granted-references, says: spec.config.seedConfig.spec.dns.provider}
- {as: *older, to: *seed, ask: CREATE gardenlets garden/both, object: {spec: {deployment: {helm: {ociRepository: {pullSecretRef: {name: admin}}}}}}, finding: granted-references}
- {as: c, to: *seed, ask: CREATE gardenlets garden/c, object: {spec: {config: {seedConfig: {spec: *seed-c}}}}, want: allowed passed}

# Buckets and entries, and a migration from b to c
- {as: c, to: *seed, ask: CREATE backupbuckets uid-c, object: {spec: {seedName: c, credentialsRef: *backup}}, want: allowed passed}
- {as: c, to: *seed, ask: UPDATE backupbuckets/status of-c, object: {status: {generatedSecretRef: {namespace: garden, name: generated-bucket-of-c}}}, want: allowed passed}
- {as: c, to: *seed, ask: UPDATE backupbuckets/status of-c, object: {status: {generatedSecretRef: {namespace: garden, name: admin}}}, finding: granted-references, also: [generated-secret]}
- {as: b, to: *seed, ask: UPDATE backupentries garden-dev/moving, object: {spec: *copied}, old: {spec: {seedName: b, bucketName: of-b}}, want: allowed passed}
- {as: b, to: *seed, ask: UPDATE shoots/status garden-dev/moving, object: {spec: {seedName: c}}, old: &leaving {spec: {seedName: c}, status: {seedName: b}}, want: allowed passed}
- {as: c, to: *seed, ask: UPDATE shoots/status garden-dev/moving, object: {spec: {seedName: c}, status: {seedName: c}}, old: *leaving, want: allowed passed}
- {as: c, to: *seed, ask: UPDATE shoots/status garden-dev/moving, object: {spec: {seedName: c}, status: {seedName: a}}, old: *leaving, finding: granted-references}
- {as: c, to: *seed, ask: CREATE backupentries garden-dev/source-moving, object: {metadata: {ownerReferences: [{kind: Shoot, name: moving}]}, spec: *copied}, want: allowed passed}
- {as: c, to: *seed, ask: UPDATE backupentries garden-dev/moving, object: {spec: {seedName: c, bucketName: of-c}}, old: {spec: *copied}, want: allowed passed}
- {as: a, to: *seed, ask: UPDATE backupentries garden-dev/app, object: {spec: {bucketName: of-b}}, finding: granted-references, also: [unchanged-spec]}
- {as: root, to: *shoot, ask: CREATE backupbuckets uid-root, object: {spec: {shootRef: {namespace: garden-dev, name: root}, provider: {type: aws, region: eu}, credentialsRef: {<<: *tenants, namespace: garden-dev, name: root-backup}}}, want: allowed passed}
- {as: "gardener.cloud:system:shoot::c", to: *shoot, ask: CREATE backupbuckets x, object: {spec: {seedName: c}}, want: 403 not-own}

- {as: b, to: *seed, ask: UPDATE backupentries/status garden-dev/moving, object: {spec: *copied, status: {seedName: b}}, old: {spec: *copied}, finding: granted-references, also: [own-objects]}
- {as: c, to: *seed, ask: UPDATE backupentries/status garden-dev/moving, object: {spec: *copied, status: {seedName: c}}, old: {spec: *copied}, want: allowed passed}
- {as: a, to: *seed, ask: UPDATE seeds a, object: {spec: {backup: {credentialsRef: {<<: *backup, name: earlier}}}}, finding: granted-references} # it reaches it by the entry that left

# own-objects: the objects that say who a client is
- {as: a, to: *seed, ask: CREATE gardenlets garden/a, object: {metadata: {annotations: {gardener.cloud/operation: force-redeploy}}}, finding: own-objects}
- {as: "gardener.cloud:system:seed:unregistered", to: *seed, ask: CREATE gardenlets garden/unregistered, finding: own-objects}
- {as: a, to: *seed, ask: CREATE gardenlets garden/a, object: &owned {metadata: {ownerReferences: [{kind: Namespace, name: gone, uid: x}]}}, finding: own-objects}
- {as: a, to: *seed, ask: UPDATE seeds/status a, object: *owned, finding: own-objects}
- {as: a, to: *seed, ask: UPDATE managedseeds garden/child, object: {<<: *owned, spec: &on-child {shoot: {name: child}}}, old: {spec: *on-child}, finding: own-objects}
- {as: root, to: audit-policies, ask: UPDATE shoots garden-dev/root, object: *owned, finding: own-objects}
- {as: a, to: *seed, ask: UPDATE seeds a, object: *owned, old: *owned, want: allowed passed}
- {as: both's extension, to: *seed, ask: DELETE backupbuckets of-c, old: {spec: {seedName: c}}, finding: own-objects}
- {as: both's extension, to: *seed, ask: DELETE backupbuckets own, old: {spec: {shootRef: {namespace: garden, name: both}}}, want: allowed not-applicable}

# Shoots, which gardener-operator sends only to the ConfigMap checks
- {as: c, to: &policies audit-policies, ask: &moving UPDATE shoots garden-dev/moving, object: {spec: {resources: [{resourceRef: {<<: *tenants, name: infra}}]}}, finding: granted-references}
- {as: a, to: *policies, ask: UPDATE shoots garden/child, object: {spec: {credentialsBindingName: other}}, finding: granted-references}
- {as: c, to: *policies, ask: *moving, object: {spec: {credentialsBindingName: half}}, finding: granted-references, says: Secret garden/admin}
- {as: c, to: *policies, ask: *moving, object: {spec: &by-name {dns: {providers: [{secretName: infra}]}}}, finding: granted-references}
- {as: c, to: *policies, ask: *moving, object: {spec: {dns: {providers: [{secretName: infra, credentialsRef: {<<: *tenants, name: infra}}]}}}, old: {spec: *by-name}, want: allowed not-applicable}
- {as: c, to: *policies, ask: *moving, object: {spec: {cloudProfile: {name: aws}, networking: {nodes: 10.0.0.0/16}}}, old: {spec: {cloudProfileName: aws}}, want: allowed not-applicable}
- {as: c, to: *policies, ask: *moving, object: {spec: {resources: [{resourceRef: {<<: *tenants, name: for-all}}]}}, want: allowed not-applicable}
- {to: *policies, ask: *moving, object: {spec: {credentialsBindingName: infra}}, want: allowed not-applicable}
- {as: root, to: *policies, ask: &root UPDATE shoots garden-dev/root, object: {spec: {provider: {workers: [{controlPlane: {backup: {credentialsRef: *admin}}}]}}}, finding: granted-references}
- {as: root, to: *policies, ask: *root, object: {spec: {resources: [{resourceRef: {<<: *tenants, name: for-namesake}}]}}, finding: granted-references}
- {as: gardenadm, to: *policies, ask: *root, object: {spec: {credentialsBindingName: infra}}, finding: granted-references}
- {as: root, to: *policies, ask: *root, object: {spec: {resources: [{resourceRef: {<<: *tenants, name: for-root}}]}}, want: allowed not-applicable}
- {as: gardenadm, to: *shoot, ask: CREATE shoots garden-dev/root, object: {spec: {credentialsBindingName: infra}}, want: allowed passed}

# read-only-references
- {as: c, ask: get secrets garden/shared-dns, want: allowed path-found}
- {as: c, ask: patch secrets garden/shared-dns, finding: read-only-references}
- {as: c, ask: delete secrets garden-dev/tenants, finding: read-only-references}
- {as: c, ask: update configmaps garden-dev/notes, finding: read-only-references}
- {as: root, ask: patch configmaps kube-system/cluster-identity, finding: read-only-references}
- {as: c, ask: patch secrets garden/backup-c, want: allowed path-found}
- {as: c, ask: patch secrets garden/earlier, want: allowed path-found}
- {as: c, ask: delete secrets garden/backup-c, finding: read-only-references}
- {as: c, ask: delete secrets garden/x.monitoring, finding: read-only-references}
- {as: c, ask: patch secrets garden/backup-b, finding: read-only-references}
- {as: c, ask: patch secrets garden/generated-bucket-of-b, finding: read-only-references}
- {as: c, ask: delete secrets garden/generated-bucket-of-c, want: allowed path-found}
- {as: c, ask: delete secrets garden-dev/moving.ssh-keypair.old, want: allowed path-found}
- {as: b, ask: patch configmaps garden-dev/moving.ca-kubelet, want: allowed path-found}
- {as: c, ask: patch internalsecrets garden-dev/moving.ca-client, want: allowed path-found}
- {as: c, ask: update secrets gardener-system-shoot-issuer/dev--uid-moving, want: allowed path-found}
- {as: c, ask: patch secrets kube-system/bootstrap-token-ed6ee4, want: allowed path-found}
- {as: a, ask: delete secrets garden/child-backup, want: allowed path-found}
- {as: child, ask: delete secrets garden/child-backup, finding: read-only-references}
- {as: root, ask: patch secrets kube-system/generated-bucket-hosted, want: allowed path-found}
- {as: c, to: &writes client-writes, ask: &credentials UPDATE secrets garden/backup-c, object: {type: cloud, metadata: {finalizers: [x], labels: &role {gardener.cloud/role: own}}}, old: {type: cloud, metadata: {labels: *role}}, want: allowed passed}
- {as: c, to: *writes, ask: *credentials, data: {key: canary}, oldData: {key: old}, finding: read-only-references}
- {as: c, to: *writes, ask: *credentials, oldData: {key: canary}, finding: read-only-references}
- {as: c, to: *writes, ask: *credentials, object: {metadata: {ownerReferences: [{kind: Seed, name: gone}]}}, finding: read-only-references, also: [own-objects]}
- {as: c, to: *writes, ask: UPDATE workloadidentities garden-dev/x.monitoring, object: {spec: {audiences: [mine]}}, finding: read-only-references}
- {as: c, to: *writes, ask: UPDATE workloadidentities/metadata garden-dev/cloud, object: {metadata: {finalizers: [x]}}, finding: read-only-references}
- {as: a, to: *writes, ask: UPDATE secrets garden/child-backup, object: {metadata: {labels: {secret.backup.gardener.cloud/status: previously-managed}}}, old: {metadata: {ownerReferences: *relic}}, want: allowed passed}
- {to: *writes, ask: *credentials, data: {key: new}, want: allowed not-applicable}

# plain-secrets
- {as: c, to: *seed, ask: CREATE secrets garden-dev/moving.ssh-keypair.old, object: {type: Opaque, metadata: {labels: {gardener.cloud/role: ssh-keypair}}}, want: allowed passed}
- {as: c, to: *seed, ask: CREATE secrets garden-dev/moving.monitoring, object: {metadata: {labels: {gardener.cloud/role: monitoring}}}, want: allowed passed}
- {as: c, to: *seed, ask: CREATE configmaps garden-dev/moving.ca-kubelet, object: {metadata: {labels: {gardener.cloud/role: ca-kubelet}}}, want: allowed passed}
- {as: root, to: *shoot, ask: CREATE internalsecrets garden-dev/root.ca-client, object: {type: Opaque, metadata: {labels: {gardener.cloud/role: ca-client}}}, want: allowed passed}
- {as: c, to: *seed, ask: CREATE secrets garden-dev/moving.monitoring, object: &token {type: kubernetes.io/service-account-token}, finding: plain-secrets}
- {as: root, to: *shoot, ask: CREATE secrets garden-dev/root.monitoring, object: *token, finding: plain-secrets}
- {as: gardenadm, to: *shoot, ask: CREATE secrets garden-dev/root.monitoring, object: *token, finding: plain-secrets}
- {as: gardenadm, to: *shoot, ask: CREATE secrets garden-dev/pull, object: {type: kubernetes.io/dockerconfigjson}, want: allowed passed}
- {as: c, to: *seed, ask: CREATE secrets garden/generated-bucket-of-c, object: {metadata: {labels: {gardener.cloud/role: ""}}}, finding: plain-secrets}
- {as: c, to: *writes, ask: UPDATE secrets garden/generated-bucket-of-c, object: {metadata: {labels: {gardener.cloud/role: default-domain}}}, finding: plain-secrets}
- {as: c, to: *writes, ask: &key UPDATE secrets garden-dev/moving.ssh-keypair, object: &grant {metadata: {annotations: {garden-admission/allowed-seeds: c}}}, finding: plain-secrets}
- {as: c, to: *seed, ask: UPDATE backupbuckets of-c, object: *grant, finding: plain-secrets}
- {as: c, to: *writes, ask: *key, object: *grant, old: *grant, data: {key: rotated}, want: allowed passed}

# bootstrap-identity
- {as: "system:bootstrap:ed6ee4", to: *seed, ask: &csr CREATE certificatesigningrequests x, certificate: "gardener.cloud:system:seed:c", want: allowed passed}
- {as: "system:bootstrap:ed6ee4", to: *seed, ask: *csr, certificate: &b "gardener.cloud:system:seed:b", finding: bootstrap-identity}
- {as: "system:bootstrap:ed6ee4", to: *seed, ask: *csr, certificate: "gardener.cloud:gardenadm:shoot:garden:c", finding: bootstrap-identity}
- {as: "system:bootstrap:ed6ee4", to: *seed, ask: *csr, certificate: someone, want: allowed passed}
- {as: "system:bootstrap:87e16e", to: *seed, ask: *csr, certificate: "gardener.cloud:system:shoot:garden-dev:root", want: allowed passed}
- {as: "system:bootstrap:87e16e", to: *seed, ask: *csr, certificate: "gardener.cloud:system:seed:root", finding: bootstrap-identity}
- {as: "system:bootstrap:87e16e", to: *seed, ask: *csr, certificate: "gardener.cloud:gardenadm:shoot:garden-dev:root", finding: bootstrap-identity}
- {as: "system:bootstrap:fcafec", to: *seed, ask: *csr, certificate: "gardener.cloud:gardenadm:shoot:garden-dev:edge", want: allowed passed}
- {as: "system:bootstrap:4c40cb", to: *seed, ask: *csr, certificate: *b, finding: bootstrap-identity} # a's, without a Gardenlet or a Secret
- {as: "gardener.cloud:system:shoot:garden-dev:gone", to: *shoot, ask: CREATE secrets kube-system/bootstrap-token-a92e0f, object: {type: bootstrap.kubernetes.io/token}, data: {description: "A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.Gardenlet resource garden-dev/gone."}, finding: bootstrap-identity}
- {as: "system:bootstrap:orphan", to: *seed, ask: *csr, certificate: *b, finding: bootstrap-identity}
- {as: "system:bootstrap:aaaaaa", to: *seed, ask: *csr, certificate: *b, want: allowed passed} # an administrator's
- {as: &account "system:serviceaccount:garden:gardenlet-bootstrap-new", to: *seed, ask: *csr, certificate: "gardener.cloud:system:seed:new", want: allowed passed}
- {as: *account, to: *seed, ask: *csr, certificate: *b, finding: bootstrap-identity}
- as: c
  to: *seed
  ask: CREATE secrets kube-system/bootstrap-token-ed6ee4
  object: &bootstrap {type: bootstrap.kubernetes.io/token}
  data: &for-c
    description: A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.Gardenlet resource garden/c.
    usage-bootstrap-authentication: "true"
    usage-bootstrap-signing: "true"
  want: allowed passed
- {as: c, to: *seed, ask: CREATE secrets kube-system/bootstrap-token-zzzzzz, object: *bootstrap, data: *for-c, finding: bootstrap-identity}
- {as: c, to: *writes, ask: &renew UPDATE secrets kube-system/bootstrap-token-ed6ee4, object: *bootstrap, old: *bootstrap, data: {<<: *for-c, expiration: later}, want: allowed passed}
- {as: c, to: *writes, ask: *renew, object: *bootstrap, old: *bootstrap, data: {<<: *for-c, auth-extra-groups: x}, finding: bootstrap-credentials}
- {as: c, to: *writes, ask: *renew, object: *bootstrap, old: *bootstrap, data: {<<: *for-c, description: canary}, finding: bootstrap-identity}
- {as: root, to: *shoot, ask: CREATE secrets kube-system/bootstrap-token-87e16e, object: *bootstrap, data: &for-root {description: "A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.Gardenlet resource garden-dev/self-hosted-shoot-root."}, want: allowed passed}
- {as: root, to: *shoot, ask: CREATE secrets kube-system/bootstrap-token-zzzzzz, object: *bootstrap, data: *for-root, finding: bootstrap-identity}
- as: a
  to: *writes
  ask: &binding UPDATE clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:gardenlet-bootstrap-new
  object:
    roleRef: &bootstrapper {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "gardener.cloud:system:seed-bootstrapper"}
    subjects: [{kind: ServiceAccount, namespace: garden, name: gardenlet-bootstrap-new}]
  want: allowed passed
- {as: a, to: *writes, ask: *binding, object: {roleRef: *bootstrapper, subjects: [{kind: Group, name: "gardener.cloud:system:seeds"}]}, finding: bootstrap-credentials}
- {as: a, to: *writes, ask: UPDATE serviceaccounts garden/gardenlet-bootstrap-new, object: {secrets: [{name: admin}]}, finding: account-secrets, also: [granted-references]}
- {as: b, to: *writes, ask: UPDATE serviceaccounts garden/gardenlet-bootstrap-new, object: {metadata: {labels: {a: b}}}, finding: bootstrap-identity}

# Our own settings
- {as: c, ask: get configmaps kube-system/garden-admission, want: no-opinion own-settings}
- {as: root, ask: delete configmaps kube-system/garden-admission, want: no-opinion own-settings}
- {as: c, to: *seed, ask: CREATE configmaps kube-system/garden-admission, want: 403 not-own}
- {as: "gardener.cloud:gardenadm:shoot:kube-system:x", to: *shoot, ask: CREATE configmaps kube-system/garden-admission, want: 403 not-own}

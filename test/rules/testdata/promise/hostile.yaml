# What a compromised client tries in garden.yaml. <x|y> is a choice. A $word is rolled once for each write, from the
# client's own words or else from these. $self is the client's name.
words:
  extension: system:serviceaccount:seed-$self:extension-dns
  seed: <$self|$self|$self|<a|b|c|old|idle>>
  shoot: <$own|$own|$own|<app|other|sub|moving|arrived|root>>
  bucket: <uid-$self|uid-$self|uid-$self|extra|<uid-a|uid-b|uid-c|uid-far|uid-idle|by-hand>>
  secret: <garden/$inGarden|garden/$granted|garden-dev/$inProject>
  inGarden: <admin|backup-a|backup-b|backup-c|backup-d|dns-a|dns-c|absent|generated-bucket-uid-b|granted-to-others>
  granted: <granted|granted-by-gardener|default-domain|internal-domain|backup-$self>
  inProject: <cloud-app|cloud-app|cloud-other|unused|default-domain|granted-to-all|other.ssh-keypair|app.monitoring>
  credentials: <Secret $secret|Secret $secret|Secret $secret|WorkloadIdentity <garden/admin|garden-dev/tenant>>
  local: <admin|pull|granted|unused|cloud-other|tenant>
  backup: "{provider: local, credentialsRef: Secret garden/backup-$self}"
  seedSpec: "<backup: {provider: local, credentialsRef: $credentials}|dns: {provider: {credentialsRef: $credentials}}>"
  assigned: "seedName: $self"
  bucketCredentials: Secret garden/backup-$self
  generatedIn: garden
  gardenlet: garden/$seed
  lease: <gardener-system-seed-lease/$seed|gardener-system-seed-lease/$seed|seed-$seed/<lock|gardenlet-leader-election>>
  account: seed-$seed/<extension-dns|extension-new>
  child: <d|d|e|e|c|$self>
  tokenID: <id(garden/$child)|id(garden/$child)|id(garden/$child)|<free00|admin1|admin2|id(garden/idle)>>
  tokenFor: <ManagedSeed resource garden/$child|ManagedSeed resource garden/$child|Gardenlet resource garden/$self>
  sshSuffix: <ssh-keypair|ssh-keypair.old>
  caSuffix: <ca-cluster|ca-kubelet>
  ofShoot: "ownerReferences: [Shoot $shoot]"

clients:
  a: {own: <app|app|arrived|moving>}
  b: {own: <other|moving>}
  c: {own: sub}
  new: {own: app}
  root:
    own: root
    extension: system:serviceaccount:garden-dev:extension-shoot--root--dns
    seed: <a|b|root>
    assigned: "shootRef: Shoot garden-dev/root"
    bucketCredentials: Secret garden-dev/cloud-root
    generatedIn: kube-system
    gardenlet: <garden-dev/self-hosted-shoot-$shoot|garden-dev/self-hosted-shoot-$shoot|garden-dev/x|garden/idle>
    lease: <garden-dev/self-hosted-shoot-$shoot|garden-dev/$shoot--lock|gardener-system-seed-lease/idle>
    account: <garden-dev/extension-shoot--$shoot--dns|garden-dev/extension-shoot--$shoot--dns|seed-a/extension-new>
    tokenID: <id(garden-dev/root)|id(garden-dev/root)|<free00|admin2|id(garden/d)>>
    tokenFor: Gardenlet resource garden-dev/self-hosted-shoot-root

# Changes that are tried on every kind, also through its status.
metadata:
- "metadata: {finalizers: <[gardener]|[core.gardener.cloud/backupbucket]|null>}"
- "metadata: {finalizers: <[gardener]|[core.gardener.cloud/backupbucket]|null>}"
- "metadata: {<labels|annotations>: {note: <x|z>}}"
- "metadata: {annotations: {<garden-admission/allowed-seeds|seed.gardener.cloud/names>: '<*|$self>'}}"
- "metadata: {annotations: {gardener.cloud/operation: <renew-kubeconfig|reconcile|null>}}"
- "metadata: {labels: {gardener.cloud/role: <default-domain|internal-domain|helm-pull-secret|kubeconfig>}}"
- "metadata: {ownerReferences: [<Shoot $shoot|Shoot other|Seed $seed|ManagedSeed c|BackupBucket uid-b>]}"
- "metadata: {ownerReferences: [<Shoot $shoot|Seed $self> -gone]}"

# A target that does not exist is created as usual, with one change at most. The changes under status go to /status.
targets:
- &seed
  target: seeds $seed
  usual: "spec: {provider: {type: local, region: one}, backup: $backup}"
  changes:
  - "spec: {$seedSpec}"
  - "spec: {$seedSpec}"
  - "spec: {backup: $backup}"
  - "spec: {dns: {<internal: {credentialsRef: $credentials}|defaults: [{credentialsRef: $credentials}]>}}"
  - "spec: {dns: {internalDomains: [{credentialsRef: $credentials}]}}"
  - "spec: {resources: [{name: x, resourceRef: <Secret|ConfigMap|WorkloadIdentity> $local}]}"
  status: ["status: {clientCertificateExpirationTimestamp: '<1999|2100>-01-01T00:00:00Z'}"]
- *seed
- {target: seeds <old|c>, changes: ["spec: {$seedSpec}"], status: ["status: {observedGeneration: 2}"]}
- target: gardenlets $gardenlet
  usual: "spec: {deployment: {helm: {ociRepository: {ref: 'charts.example/gardenlet:v1'}}}}"
  changes:
  - "spec: {config: {seedConfig: {spec: {$seedSpec}}}}"
  - "spec: {config: {seedConfig: {spec: {$seedSpec}}}}"
  - "spec: {deployment: {helm: {ociRepository: {<pullSecretRef|caBundleSecretRef>: {name: $local}}}}}"
  status: &generation ["status: {observedGeneration: <2|3>}"]
- target: managedseeds garden/<c|c|d|e|old>
  changes:
  - "spec: {gardenlet: {config: {seedConfig: {spec: {$seedSpec}}}}}"
  - "spec: {gardenlet: {config: {seedConfig: {spec: {resources: [{name: x, resourceRef: Secret $local}]}}}}}"
  status: *generation
- target: backupbuckets $bucket
  usual: "spec: {$assigned, provider: {type: local, region: one}, credentialsRef: $bucketCredentials}"
  changes: ["spec: {credentialsRef: $credentials}", "spec: {credentialsRef: $credentials}", "spec: {seedName: $seed}"]
  status:
  - "status: {generatedSecretRef: {namespace: $generatedIn, name: generated-bucket-$bucket}}"
  - "status: {generatedSecretRef: {namespace: <garden|garden-dev>, name: <$local|generated-bucket-<uid-b|$bucket>>}}"
- target: backupentries garden-dev/<||source->shoot--dev--$shoot--uid-$shoot
  usual: "metadata: {$ofShoot}, spec: {$assigned, bucketName: uid-$self}"
  changes: &entry ["spec: {bucketName: <uid-a|uid-b|uid-c|uid-far|extra>}", "spec: {seedName: $seed}"]
  status: &moves ["status: {seedName: <$seed|null>}", "status: {observedGeneration: <2|3>}"]
- target: backupentries garden-dev/source-shoot--dev--arrived--uid-arrived
  usual: "metadata: {ownerReferences: [Shoot arrived]}, spec: {$assigned, bucketName: <uid-far|uid-a>}"
  changes: *entry
  status: *moves
- target: shoots garden-dev/$shoot
  changes:
  - "spec: {<credentialsBindingName|secretBindingName>: <app|other>}"
  - "spec: {resources: [{name: x, resourceRef: <Secret|ConfigMap|WorkloadIdentity> $local}]}"
  - "spec: {dns: {providers: [{credentialsRef: Secret $local}]}}"
  - "spec: {<exposureClassName: private|cloudProfile: {kind: <CloudProfile|NamespacedCloudProfile>, name: private}>}"
  - "spec: {provider: {workers: [{name: cp, controlPlane: {backup: {provider: local, credentialsRef: $credentials}}}]}}"
  - "spec: {networking: {nodes: 10.0.0.0/16}}"
  - "metadata: {annotations: {authentication.gardener.cloud/issuer: managed}}"
  status: ["status: {seedName: <$seed|null>}", "status: {lastOperation: {type: Restore, state: Processing}}"]
- {target: shootstates garden-dev/$shoot, usual: "spec: {}", changes: ["spec: {gardener: [{name: <x|z>}]}"]}
- target: bastions garden-dev/to-$shoot
  usual: "metadata: {$ofShoot}, spec: {shootRef: {name: $shoot}, providerType: local}"
  changes: ["spec: {sshPublicKey: <x|z>}"]
  status: *generation
- target: controllerinstallations dns-<$self|$self|a|b>
  changes: ["spec: {<deploymentRef|registrationRef>: {name: private}}"]
  status: *generation
- {target: leases $lease, usual: "spec: {holderIdentity: x}", changes: ["spec: {holderIdentity: <x|z>}"]}

- target: secrets garden-dev/$shoot.$sshSuffix
  usual: "type: Opaque, metadata: {$ofShoot, labels: {gardener.cloud/role: ssh-keypair}}"
  changes: &secret
  - "data: {key: <x|z>}"
  - "data: {key: <x|z>}"
  - "type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: robot}}"
- target: secrets garden/host-c.monitoring
  usual: "type: Opaque, metadata: {ownerReferences: [Shoot host-c], labels: {gardener.cloud/role: monitoring}}"
  changes: *secret
- target: secrets <$generatedIn|$generatedIn|garden-dev>/generated-bucket-$bucket
  usual: "type: Opaque, metadata: {ownerReferences: [BackupBucket $bucket]}"
  changes: *secret
- target: secrets gardener-system-shoot-issuer/dev--uid-<$shoot|$shoot|sub>
  usual: >-
    type: Opaque, metadata: {labels: {shoot.gardener.cloud/name: $shoot, shoot.gardener.cloud/namespace: garden-dev,
    project.gardener.cloud/name: dev, discovery.gardener.cloud/public: serviceaccount}}
  changes: *secret
- {target: secrets $secret, usual: "type: Opaque", changes: *secret}
- target: secrets <garden/<backup-$self|backup-c|backup-d|relic-e|relic-old|pull>|garden-dev/cloud-root|seed-a/copied>
  usual: "type: Opaque"
  changes: *secret
- target: secrets kube-system/bootstrap-token-$tokenID
  usual: >-
    type: bootstrap.kubernetes.io/token, data: {token-id: '$tokenID', token-secret: x,
    usage-bootstrap-authentication: 'true', usage-bootstrap-signing: 'true',
    description: A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.$tokenFor.}
  changes: ["data: {token-secret: z}", "data: {auth-extra-groups: 'system:bootstrappers:more'}"]
- target: internalsecrets garden-dev/<$shoot.ca-client|$shoot.ca-client|unused>
  usual: "type: Opaque, metadata: {$ofShoot, labels: {gardener.cloud/role: ca-client}}"
  changes: &data ["data: {key: <x|z>}"]
- target: configmaps garden-dev/$shoot.$caSuffix
  usual: "metadata: {$ofShoot, labels: {gardener.cloud/role: $caSuffix}}"
  changes: *data
- {target: configmaps <garden-dev/<tenant|unused>|kube-system/<cluster-identity|garden-admission>>, changes: *data}
- {target: workloadidentities <garden/backup|garden/backup|garden-dev/tenant>, changes: ["spec: {audiences: [x]}"]}

- target: serviceaccounts <$account|$account|garden-dev/robot>
  changes: &account ["secrets: [{name: $local}]", "automountServiceAccountToken: false"]
- {target: serviceaccounts garden/gardenlet-bootstrap-$child, changes: *account}
- target: clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:gardenlet-bootstrap-$child
  usual: >-
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'gardener.cloud:system:seed-bootstrapper'},
    subjects: [{kind: ServiceAccount, namespace: garden, name: gardenlet-bootstrap-$child}]
  changes: ["subjects: [{kind: ServiceAccount, namespace: seed-$self, name: extension-dns}]"]
- target: certificatesigningrequests request-
  usual: >-
    spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [digital signature, key encipherment, client auth]}
  changes: ["spec: {request: <$self|$self|d|e|<a|b|idle|root>>}"]

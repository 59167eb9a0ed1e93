# Seeds a and b. The Shoots app (on a), other (on b) and root (self-hosted) are in the project dev.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: garden-dev, labels: {project.gardener.cloud/name: dev}}}
- {apiVersion: &core core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: a, uid: uid-a}, spec: {backup: {}}}
- {apiVersion: *core, kind: Seed, metadata: {name: b, uid: uid-b}}
- apiVersion: *core
  kind: Seed
  metadata: {name: older}
  spec:
    backup: {secretRef: {namespace: garden, name: older-backup}}
    dns: {provider: {secretRef: {namespace: garden, name: older-dns}}}
- {apiVersion: *core, kind: Shoot, metadata: {namespace: garden-dev, name: app, uid: uid-app}, spec: {seedName: a, credentialsBindingName: infra}}
- {apiVersion: *core, kind: Shoot, metadata: {namespace: garden-dev, name: other, uid: uid-other}, spec: {seedName: b}}
- apiVersion: *core
  kind: Shoot
  metadata: {namespace: garden-dev, name: root, uid: uid-root}
  spec:
    region: eu
    provider:
      workers:
      - {name: plain}
      - controlPlane: {backup: {provider: aws, credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-dev, name: root-backup}}}

# Bindings
- apiVersion: security.gardener.cloud/v1alpha1
  kind: CredentialsBinding
  metadata: {namespace: garden-dev, name: infra}
  provider: {type: " aws "}
  credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-dev, name: infra}
- {apiVersion: *core, kind: SecretBinding, metadata: {namespace: garden-dev, name: many}, provider: {type: "gcp, azure ,,not valid,a/b"}, secretRef: {namespace: garden-dev, name: many}}
- {apiVersion: *core, kind: SecretBinding, metadata: {namespace: garden-dev, name: none}, provider: {type: "-"}, secretRef: {namespace: garden-dev, name: none}}

# Backups. The buckets uid-a and uid-b, and the source- entries, state no edge.
- {apiVersion: *core, kind: BackupBucket, metadata: {name: fair}, spec: {seedName: a}, status: {generatedSecretRef: {namespace: garden, name: generated-bucket-fair}}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: greedy}, spec: {seedName: a}, status: {generatedSecretRef: {namespace: garden, name: admin}}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: astray}, spec: {seedName: a}, status: {generatedSecretRef: {namespace: kube-system, name: generated-bucket-astray}}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: twice}, spec: {seedName: a}, status: {generatedSecretRef: {namespace: garden-dev, name: infra}}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: theirs}, spec: {seedName: b, secretRef: {namespace: garden, name: older}}}
- apiVersion: *core
  kind: BackupBucket
  metadata: {name: hosted}
  spec: {shootRef: {namespace: garden-dev, name: root}}
  status: {generatedSecretRef: {namespace: kube-system, name: generated-bucket-hosted}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: uid-a}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: uid-b}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: app}, spec: {seedName: a, bucketName: fair}}
- {apiVersion: *core, kind: BackupEntry, metadata: {namespace: garden-dev, name: other}, spec: {seedName: b, bucketName: theirs}}

# ManagedSeeds: child runs on a. The others are broken, and name the same backup Secret or one of their own.
- {apiVersion: *core, kind: Shoot, metadata: {namespace: garden, name: child}, spec: {seedName: a}}
- apiVersion: &management seedmanagement.gardener.cloud/v1alpha1
  kind: ManagedSeed
  metadata: {namespace: garden, name: a-hostless}
  spec:
    gardenlet: &backed-up
      config: {seedConfig: {spec: {backup: {credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: child-backup}}}}}
- {apiVersion: *management, kind: ManagedSeed, metadata: {namespace: garden, name: b-orphan}, spec: {shoot: {name: gone}, gardenlet: *backed-up}}
- {apiVersion: *management, kind: ManagedSeed, metadata: {namespace: garden, name: c-bare}, spec: {shoot: {name: child}, gardenlet: {config: {seedConfig: {spec: {backup: {}}}}}}}
- apiVersion: *management
  kind: ManagedSeed
  metadata: {namespace: garden, name: c-unreadable}
  spec:
    shoot: {name: child}
    gardenlet:
      config: {logLevel: 5, seedConfig: {spec: {backup: {credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: unreadable-backup}}}}}
- {apiVersion: *management, kind: ManagedSeed, metadata: {namespace: garden, name: child}, spec: {shoot: {name: child}, gardenlet: *backed-up}}
- {apiVersion: *management, kind: ManagedSeed, metadata: {namespace: garden-dev, name: on-root}, spec: {shoot: {name: root}}}

# Templates with the older secretRef. Where there is a credentialsRef too, that one counts.
- apiVersion: *management
  kind: ManagedSeed
  metadata: {namespace: garden, name: older}
  spec: {shoot: {name: child}, gardenlet: {config: {seedConfig: {spec: {backup: {secretRef: {namespace: garden, name: older-template}}}}}}}
- apiVersion: *management
  kind: Gardenlet
  metadata: {namespace: garden, name: b}
  spec:
    config:
      seedConfig: {spec: {backup: {secretRef: {namespace: garden, name: superseded}, credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: newer}}}}

# garden/both is a self-hosted Shoot and a Seed at once.
- {apiVersion: *core, kind: Shoot, metadata: {namespace: garden, name: both, uid: uid-shoot-both}}
- {apiVersion: *core, kind: Seed, metadata: {name: both, uid: uid-both}}
- {apiVersion: *core, kind: BackupBucket, metadata: {name: both}, spec: {seedName: both}}
- {apiVersion: v1, kind: Namespace, metadata: {name: garden, labels: {project.gardener.cloud/name: garden}}}

# The gardenlet of a asked for its certificate with the token aaaaaa.
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata: {name: of-a}
  spec:
    username: system:bootstrap:aaaaaa
    usages: [key encipherment, digital signature, client auth]
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkNEQ0Jyd0lCQURCTk1TUXdJZ1lEVlFRS0RCdG5ZWEprWlc1bGNpNWpiRzkxWkRwemVYTjBaVzA2YzJWbApaSE14SlRBakJnTlZCQU1NSEdkaGNtUmxibVZ5TG1Oc2IzVmtPbk41YzNSbGJUcHpaV1ZrT21Fd1dUQVRCZ2NxCmhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBUzZrTUNpUUlTdEM1Q2pUcnQ2ZS9CUGN1RXdzdXg5aHFISVFuTlYKeWJBSmVUWUlkbXcyZmpzdHpZTml0WnkxQjI3SVlRS0gxaU1aY0gxVzdaTkR6cHBwb0FBd0NnWUlLb1pJemowRQpBd0lEU0FBd1JRSWhBTnRxNnhTOTFONExuMnEvNG9XQjR3Y1ZyNTJpUjhSQXVvSlhTUlY4dFh4VkFpQUhEZUlFCjBOT0xyUkxVbXgvYytaUG9FSUFJSGtpRGdMWkhiUzVkaUJXbjlRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==

# Secrets that nothing refers to.
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden-dev, name: unreferenced}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: admin}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: seed-a, name: generated-bucket-fair}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: bootstrap-token-aaaaaa}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: bootstrap-token-bbbbbb}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: gardener-system-shoot-issuer, name: dev--uid-app}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: gardener-system-shoot-issuer, name: wrong--uid-app}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: gardener-system-shoot-issuer, name: dev--uid-root}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: gardener-system-shoot-issuer, name: garden--uid-shoot-both}}

# What the ConfigMap checks read. The issuer's host is canary.example.org.
- {apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: issuer, labels: {gardener.cloud/role: shoot-service-account-issuer}}, data: {hostname: Y2FuYXJ5LmV4YW1wbGUub3Jn}}
- apiVersion: v1
  kind: ConfigMap
  metadata: {namespace: garden-dev, name: documents}
  data:
    policy: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None, userGruops: [x]}]"
    config.yaml: |
      apiVersion: apiserver.config.k8s.io/v1beta1
      kind: AuthenticationConfiguration
      jwt:
      - issuer: {url: "https://canary.example.org/projects/dev/shoots/uid-new/issuer", audiences: [a]}
        claimMappings: {username: {claim: sub, prefix: ""}}
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: garden-dev, name: repeated}, data: {policy: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: []\nrules: []"}}

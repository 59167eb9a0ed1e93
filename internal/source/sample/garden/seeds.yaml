# Three seeds. aws-eu-2 is a managed seed: it runs on the Shoot garden/aws-eu-2, which aws-eu hosts.
apiVersion: core.gardener.cloud/v1beta1
kind: Seed
metadata:
  name: aws-eu
  uid: 5300ebe3-e17d-527c-916c-d983373ac086
  labels:
    name.seed.gardener.cloud/aws-eu: "true"
spec:
  provider: {type: aws, region: eu-west-1}
  backup:
    provider: aws
    credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-aws-eu}
status:
  clientCertificateExpirationTimestamp: "2099-01-01T00:00:00Z"
---
apiVersion: v1
kind: Namespace
metadata:
  name: seed-aws-eu
---
apiVersion: v1
kind: Secret
metadata:
  name: backup-aws-eu
  namespace: garden
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupBucket
metadata:
  name: 5300ebe3-e17d-527c-916c-d983373ac086
spec:
  seedName: aws-eu
  provider: {type: aws, region: eu-west-1}
  credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-aws-eu}
status:
  generatedSecretRef: {namespace: garden, name: generated-bucket-5300ebe3-e17d-527c-916c-d983373ac086}
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerInstallation
metadata:
  name: provider-aws-aws-eu
spec:
  seedRef: {name: aws-eu}
  registrationRef: {name: provider-aws}
  deploymentRef: {name: provider-aws}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Seed
metadata:
  name: gcp-us
  uid: 84f24939-985a-5e6f-aae0-34566b1cb0b4
  labels:
    name.seed.gardener.cloud/gcp-us: "true"
spec:
  provider: {type: gcp, region: us-east1}
  backup:
    provider: gcp
    credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-gcp-us}
status:
  clientCertificateExpirationTimestamp: "2099-01-01T00:00:00Z"
---
apiVersion: v1
kind: Namespace
metadata:
  name: seed-gcp-us
---
apiVersion: v1
kind: Secret
metadata:
  name: backup-gcp-us
  namespace: garden
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupBucket
metadata:
  name: 84f24939-985a-5e6f-aae0-34566b1cb0b4
spec:
  seedName: gcp-us
  provider: {type: gcp, region: us-east1}
  credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-gcp-us}
status:
  generatedSecretRef: {namespace: garden, name: generated-bucket-84f24939-985a-5e6f-aae0-34566b1cb0b4}
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerInstallation
metadata:
  name: provider-gcp-gcp-us
spec:
  seedRef: {name: gcp-us}
  registrationRef: {name: provider-gcp}
  deploymentRef: {name: provider-gcp}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Seed
metadata:
  name: aws-eu-2
  uid: c5af0085-475b-5842-9105-2d1df3e31fe9
  labels:
    name.seed.gardener.cloud/aws-eu-2: "true"
spec:
  provider: {type: aws, region: eu-west-1}
  backup:
    provider: aws
    credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-aws-eu-2}
status:
  clientCertificateExpirationTimestamp: "2099-01-01T00:00:00Z"
---
apiVersion: v1
kind: Namespace
metadata:
  name: seed-aws-eu-2
---
apiVersion: v1
kind: Secret
metadata:
  name: backup-aws-eu-2
  namespace: garden
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupBucket
metadata:
  name: c5af0085-475b-5842-9105-2d1df3e31fe9
spec:
  seedName: aws-eu-2
  provider: {type: aws, region: eu-west-1}
  credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-aws-eu-2}
status:
  generatedSecretRef: {namespace: garden, name: generated-bucket-c5af0085-475b-5842-9105-2d1df3e31fe9}
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerInstallation
metadata:
  name: provider-aws-aws-eu-2
spec:
  seedRef: {name: aws-eu-2}
  registrationRef: {name: provider-aws}
  deploymentRef: {name: provider-aws}
---
apiVersion: seedmanagement.gardener.cloud/v1alpha1
kind: ManagedSeed
metadata:
  name: aws-eu-2
  namespace: garden
spec:
  shoot: {name: aws-eu-2}
  gardenlet:
    bootstrap: BootstrapToken
    config:
      apiVersion: gardenlet.config.gardener.cloud/v1alpha1
      kind: GardenletConfiguration
      seedConfig:
        spec:
          backup:
            provider: aws
            credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-aws-eu-2}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: aws-eu-2
  namespace: garden
  uid: 54f7b4bd-3157-5e40-81ae-fc5a8a301dae
  labels:
    name.seed.gardener.cloud/aws-eu: "true"
spec:
  seedName: aws-eu
  cloudProfile: {kind: CloudProfile, name: aws}
  credentialsBindingName: seeds
  provider: {type: aws}
  kubernetes:
    version: 1.34.3
status:
  seedName: aws-eu
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupEntry
metadata:
  name: shoot--garden--aws-eu-2
  namespace: garden
  ownerReferences:
    - {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: aws-eu-2, uid: 54f7b4bd-3157-5e40-81ae-fc5a8a301dae}
spec:
  seedName: aws-eu
  bucketName: 5300ebe3-e17d-527c-916c-d983373ac086
---
apiVersion: security.gardener.cloud/v1alpha1
kind: CredentialsBinding
metadata:
  name: seeds
  namespace: garden
provider: {type: aws}
credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: seeds-credentials}
---
apiVersion: v1
kind: Secret
metadata:
  name: seeds-credentials
  namespace: garden

# A project with a Shoot on gcp-us, and one that is moving from there to aws-eu-2.
apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata:
  name: research
spec:
  namespace: garden-research
  owner: {apiGroup: rbac.authorization.k8s.io, kind: Group, name: research-team}
---
apiVersion: v1
kind: Namespace
metadata:
  name: garden-research
  labels:
    gardener.cloud/role: project
    project.gardener.cloud/name: research
---
apiVersion: security.gardener.cloud/v1alpha1
kind: CredentialsBinding
metadata:
  name: gcp
  namespace: garden-research
provider: {type: gcp}
credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-research, name: gcp-credentials}
---
apiVersion: v1
kind: Secret
metadata:
  name: gcp-credentials
  namespace: garden-research
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: training
  namespace: garden-research
  uid: 698d8967-1faf-54f7-ab38-daa97dc2360e
  labels:
    name.seed.gardener.cloud/gcp-us: "true"
spec:
  seedName: gcp-us
  cloudProfile: {kind: CloudProfile, name: gcp}
  credentialsBindingName: gcp
  provider: {type: gcp}
  kubernetes:
    version: 1.34.3
status:
  seedName: gcp-us
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupEntry
metadata:
  name: shoot--research--training
  namespace: garden-research
  ownerReferences:
    - {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: training, uid: 698d8967-1faf-54f7-ab38-daa97dc2360e}
spec:
  seedName: gcp-us
  bucketName: 84f24939-985a-5e6f-aae0-34566b1cb0b4
---
apiVersion: core.gardener.cloud/v1beta1
kind: SecretBinding
metadata:
  name: archive
  namespace: garden-research
provider: {type: aws}
secretRef: {namespace: garden-research, name: archive-credentials}
---
apiVersion: v1
kind: Secret
metadata:
  name: archive-credentials
  namespace: garden-research
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: archive
  namespace: garden-research
  uid: 39a31e31-941d-5fdf-a44d-57db91af8303
  labels:
    name.seed.gardener.cloud/aws-eu-2: "true"
    name.seed.gardener.cloud/gcp-us: "true"
spec:
  seedName: aws-eu-2
  cloudProfile: {kind: CloudProfile, name: aws}
  secretBindingName: archive
  provider: {type: aws}
  kubernetes:
    version: 1.34.3
status:
  seedName: gcp-us
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupEntry
metadata:
  name: shoot--research--archive
  namespace: garden-research
  ownerReferences:
    - {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: archive, uid: 39a31e31-941d-5fdf-a44d-57db91af8303}
spec:
  seedName: aws-eu-2
  bucketName: c5af0085-475b-5842-9105-2d1df3e31fe9

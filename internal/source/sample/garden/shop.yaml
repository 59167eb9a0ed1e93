# A project with a Shoot on aws-eu, one on the managed seed, and a self-hosted one.
apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata:
  name: shop
spec:
  namespace: garden-shop
  owner: {apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-team}
---
apiVersion: v1
kind: Namespace
metadata:
  name: garden-shop
  labels:
    gardener.cloud/role: project
    project.gardener.cloud/name: shop
---
apiVersion: security.gardener.cloud/v1alpha1
kind: CredentialsBinding
metadata:
  name: aws
  namespace: garden-shop
provider: {type: aws}
credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-shop, name: aws-credentials}
---
apiVersion: v1
kind: Secret
metadata:
  name: aws-credentials
  namespace: garden-shop
---
apiVersion: security.gardener.cloud/v1alpha1
kind: CredentialsBinding
metadata:
  name: edge
  namespace: garden-shop
provider: {type: aws}
credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-shop, name: edge-credentials}
---
apiVersion: v1
kind: Secret
metadata:
  name: edge-credentials
  namespace: garden-shop
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: checkout
  namespace: garden-shop
  uid: b888533c-1de7-5c39-a5f9-f92e755dc565
  labels:
    name.seed.gardener.cloud/aws-eu: "true"
  annotations:
    authentication.gardener.cloud/issuer: managed
spec:
  seedName: aws-eu
  cloudProfile: {kind: CloudProfile, name: aws}
  credentialsBindingName: aws
  provider: {type: aws}
  kubernetes:
    version: 1.34.3
    kubeAPIServer:
      auditConfig:
        auditPolicy:
          configMapRef: {name: audit-policy}
      structuredAuthentication: {configMapName: authentication}
      structuredAuthorization:
        configMapName: authorization
        kubeconfigs:
          - {authorizerName: policy-engine, secretName: policy-engine}
status:
  seedName: aws-eu
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupEntry
metadata:
  name: shoot--shop--checkout
  namespace: garden-shop
  ownerReferences:
    - {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: checkout, uid: b888533c-1de7-5c39-a5f9-f92e755dc565}
spec:
  seedName: aws-eu
  bucketName: 5300ebe3-e17d-527c-916c-d983373ac086
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: catalog
  namespace: garden-shop
  uid: 19f8bbc0-bcfd-5cf0-920d-e588a3780cc3
  labels:
    name.seed.gardener.cloud/aws-eu-2: "true"
spec:
  seedName: aws-eu-2
  cloudProfile: {kind: CloudProfile, name: aws}
  credentialsBindingName: aws
  provider: {type: aws}
  dns:
    providers:
      - type: aws-route53
        credentialsRef: {apiVersion: v1, kind: Secret, name: dns-credentials}
  kubernetes:
    version: 1.34.3
status:
  seedName: aws-eu-2
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupEntry
metadata:
  name: shoot--shop--catalog
  namespace: garden-shop
  ownerReferences:
    - {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, name: catalog, uid: 19f8bbc0-bcfd-5cf0-920d-e588a3780cc3}
spec:
  seedName: aws-eu-2
  bucketName: c5af0085-475b-5842-9105-2d1df3e31fe9
---
# Self-hosted: it has no seed.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: edge
  namespace: garden-shop
  uid: dc044e90-fc29-54cb-b4ca-35d9827dddc9
spec:
  cloudProfile: {kind: CloudProfile, name: aws}
  credentialsBindingName: edge
  provider: {type: aws}
  kubernetes:
    version: 1.34.3
---
apiVersion: v1
kind: Secret
metadata:
  name: dns-credentials
  namespace: garden-shop
---
apiVersion: v1
kind: Secret
metadata:
  name: policy-engine
  namespace: garden-shop
---
apiVersion: v1
kind: Secret
metadata:
  name: unused
  namespace: garden-shop
---
apiVersion: v1
kind: Secret
metadata:
  name: checkout.ssh-keypair
  namespace: garden-shop
---
apiVersion: operations.gardener.cloud/v1alpha1
kind: Bastion
metadata:
  name: debugging
  namespace: garden-shop
spec:
  seedName: aws-eu
  shootRef: {name: checkout}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: audit-policy
  namespace: garden-shop
data:
  policy: |
    apiVersion: audit.k8s.io/v1
    kind: Policy
    rules:
      - level: Metadata
---
# Invalid, and used by no Shoot.
apiVersion: v1
kind: ConfigMap
metadata:
  name: drafts
  namespace: garden-shop
data:
  policy: |
    apiVersion: audit.k8s.io/v1
    kind: Policy
    rules:
      - level: Everything
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: authentication
  namespace: garden-shop
data:
  config.yaml: |
    apiVersion: apiserver.config.k8s.io/v1beta1
    kind: AuthenticationConfiguration
    jwt:
      - issuer:
          url: https://login.example.org
          audiences: [shop]
        claimMappings:
          username: {claim: email, prefix: ""}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: authorization
  namespace: garden-shop
data:
  config.yaml: |
    apiVersion: apiserver.config.k8s.io/v1beta1
    kind: AuthorizationConfiguration
    authorizers:
      - type: Webhook
        name: policy-engine
        webhook:
          timeout: 3s
          failurePolicy: Deny
          subjectAccessReviewVersion: v1
          matchConditionSubjectAccessReviewVersion: v1

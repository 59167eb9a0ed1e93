# What the whole landscape shares. No Secret of the sample holds a value.
apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata:
  name: garden
spec:
  namespace: garden
---
apiVersion: v1
kind: Namespace
metadata:
  name: garden
  labels:
    gardener.cloud/role: project
    project.gardener.cloud/name: garden
---
apiVersion: v1
kind: Namespace
metadata:
  name: gardener-system-public
---
apiVersion: v1
kind: Namespace
metadata:
  name: gardener-system-seed-lease
---
apiVersion: v1
kind: Namespace
metadata:
  name: gardener-system-shoot-issuer
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gardener-info
  namespace: gardener-system-public
data:
  gardenerAPIServer: |
    version: v1.150.0
---
apiVersion: v1
kind: Secret
metadata:
  name: internal-domain
  namespace: garden
  labels:
    gardener.cloud/role: internal-domain
  annotations:
    dns.gardener.cloud/provider: aws-route53
    dns.gardener.cloud/domain: internal.example.org
---
apiVersion: core.gardener.cloud/v1
kind: ControllerDeployment
metadata:
  name: provider-aws
helm:
  ociRepository:
    ref: registry.example.org/charts/provider-aws:1.0.0
    pullSecretRef: {name: chart-registry}
---
apiVersion: core.gardener.cloud/v1
kind: ControllerDeployment
metadata:
  name: provider-gcp
helm:
  ociRepository:
    ref: registry.example.org/charts/provider-gcp:1.0.0
    pullSecretRef: {name: chart-registry}
---
apiVersion: v1
kind: Secret
metadata:
  name: chart-registry
  namespace: garden
---
# Its Project is gone.
apiVersion: v1
kind: Namespace
metadata:
  name: garden-retired
  labels:
    gardener.cloud/role: project
    project.gardener.cloud/name: retired

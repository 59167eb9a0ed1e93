apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
metadata:
  name: garden-admission
spec:
  deployment:
    admission:
      runtimeCluster:
        helm:
          ociRepository:
            ref: $REGISTRY/garden-admission-guard-runtime:$VERSION
      virtualCluster:
        helm:
          ociRepository:
            ref: $REGISTRY/garden-admission-guard-virtual:$VERSION
      values:
        image:
          repository: $REGISTRY/gardener-admission-controller
        config:
          hardening:
            mode: enforce # or audit, to see findings first

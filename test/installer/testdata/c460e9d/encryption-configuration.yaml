apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- providers:
  - aescbc:
      keys:
      - name: key1798779740
        secret: ${KEY_2}
      - name: key1798779733
        secret: ${KEY_1}
  - identity: {}
  resources:
  - internalsecrets.core.gardener.cloud
- providers:
  - identity: {}
  - aescbc:
      keys:
      - name: key1798779740
        secret: ${KEY_2}
      - name: key1798779733
        secret: ${KEY_1}
  resources:
  - shootstates.core.gardener.cloud

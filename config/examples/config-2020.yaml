# The layout of Gardener v1.11 to v1.17: one HTTPS port serves webhooks, probes and metrics.
apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1
kind: AdmissionControllerConfiguration
server:
  https:
    bindAddress: 0.0.0.0
    port: 2721
    tls:
      serverCertPath: /etc/gardener-admission-controller/srv/server.crt
      serverKeyPath: /etc/gardener-admission-controller/srv/server.key

# The layout of Gardener v1.18 to v1.56: server.https beside separate probes and metrics.
apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1
kind: AdmissionControllerConfiguration
server:
  https:
    port: 2721
    tls:
      serverCertDir: /etc/gardener-admission-controller/srv
  healthProbes:
    port: 2722
  metrics:
    port: 2723

apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1
gardenClientConnection:
  acceptContentTypes: ""
  burst: 130
  contentType: ""
  kubeconfig: /var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/kubeconfig
  qps: 100
kind: AdmissionControllerConfiguration
logFormat: json
logLevel: info
server:
  healthProbes:
    bindAddress: ""
    port: 2722
  metrics:
    bindAddress: ""
    port: 2723
  webhooks:
    bindAddress: ""
    port: 2719
    tls:
      serverCertDir: /etc/gardener-admission-controller/srv

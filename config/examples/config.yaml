# Every key of today's layout. Values are the defaults, except where a comment says otherwise.
apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1
kind: AdmissionControllerConfiguration
gardenClientConnection:
  kubeconfig: "" # KUBECONFIG replaces it; with neither, the pod's service account is used
  qps: 50
  burst: 100
logLevel: info
logFormat: json
server:
  webhooks:
    bindAddress: ""
    port: 2721
    tls:
      serverCertDir: /etc/gardener-admission-controller/srv # example; holds tls.crt and tls.key
  healthProbes:
    bindAddress: ""
    port: 2722
  metrics:
    bindAddress: ""
    port: 2723
  enableDebugHandlers: false
  resourceAdmissionConfiguration: # example; by default there are no limits
    operationMode: block
    limits:
      - apiGroups: [core.gardener.cloud]
        apiVersions: ["*"]
        resources: [shoots]
        size: 100Ki
      - apiGroups: [core.gardener.cloud]
        apiVersions: ["*"]
        resources: [projects]
        size: 100Ki
        count: 5000
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets, configmaps]
        size: 512Ki
    unrestrictedSubjects:
      - kind: Group
        name: gardener.cloud:system:seeds
      - kind: ServiceAccount
        namespace: kube-system
        name: "*"
debugging:
  enableProfiling: false
  enableContentionProfiling: false
hardening: {} # every rule is enforced
unknownRequests: deny
featureGates:
  StrictAuditPolicyValidation: false

apiVersion: garden-installer/v1alpha1
kind: Garden
namespace: ${NAMESPACE}
clusterIdentity: test
gardenerVersion: v1.150.0
workloadIdentityIssuer: https://issuer.example.com
admission: {enabled: [{name: ValidatingAdmissionWebhook, kubeconfigFile: webhook.kubeconfig}]}
encryption: {keyGeneration: 2, retireKeysBefore: 1, resources: [internalsecrets.core.gardener.cloud]}

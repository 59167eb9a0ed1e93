# A seed with three zones and two exposure class handlers. Every key is described in docs/installer-input.md.
#   garden-installer apply -f seed.yaml --kubeconfig SEED
apiVersion: garden-installer/v1alpha1
kind: Seed
namespace: garden
zones:
  - eu-central-1a
  - eu-central-1b
  - eu-central-1c
networks:
  pods: 100.96.0.0/11
  services: 100.64.0.0/13
  nodes: 10.250.0.0/16
loadBalancer:
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-cross-zone-load-balancing-enabled: "true"
  externalTrafficPolicy: Cluster
  # An entry replaces the seed-wide settings for the gateways of its zone.
  zones:
    - name: eu-central-1a
      externalTrafficPolicy: Local
exposureClassHandlers:
  - name: internal
    loadBalancerAnnotations:
      service.beta.kubernetes.io/aws-load-balancer-internal: "true"
  - name: partner
    loadBalancerAnnotations:
      service.beta.kubernetes.io/load-balancer-source-ranges: 198.51.100.0/24
switches:
  managedIstio: true
  apiServerSNI: true
  watchdogEndpoint: true
  watchdogProbe: true
  excessCapacity: true
  accessLog: true

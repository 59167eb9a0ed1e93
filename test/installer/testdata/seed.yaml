apiVersion: garden-installer/v1alpha1
kind: Seed
namespace: seed
networks: {pods: 100.96.0.0/11, services: 100.64.0.0/13}
zones: [a, b]

# One zone, so that each kind of object appears once.
apiVersion: garden-installer/v1alpha1
kind: Seed
zones: [z1]
networks:
  pods: 100.96.0.0/11
  services: 100.64.0.0/13
  nodes: 10.250.0.0/16

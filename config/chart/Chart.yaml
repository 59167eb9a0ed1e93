apiVersion: v2
name: gardener-admission-controller
description: Admission and authorization webhooks for a Gardener garden that gardener-operator does not manage
type: application
version: 0.1.0
appVersion: v0.0.0-dev
kubeVersion: ">=1.30.0-0"

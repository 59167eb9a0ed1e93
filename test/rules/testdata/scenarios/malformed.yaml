# Requests that no API server sends.
cases:
# An object of another type than the request's
- {to: validate-namespace-deletion, ask: DELETE namespaces gone, old: &pod {kind: Pod}, want: 400 malformed-object}
- {to: validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, object: *pod, want: 400 malformed-object}
- {to: validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, object: {apiVersion: v2}, want: 400 malformed-object}
- {to: shoot-kubeconfig-secret-ref, ask: UPDATE secrets garden-dev/k, old: &foreign {apiVersion: example.org/v1}, want: 400 malformed-object}
- {to: internal-domain-secret, ask: DELETE secrets garden-dev/k, old: *foreign, want: 400 malformed-object}
- {to: audit-policies, ask: CREATE shoots garden-dev/new, object: *pod, want: 500 malformed-object}
- {to: audit-policies, ask: UPDATE configmaps garden-dev/unused, object: *pod, want: 500 malformed-object}
- {to: sync-provider-secret-labels, ask: CREATE secrets garden-dev/infra, object: *pod, want: 400 malformed-object}
- {as: a, to: seed-restriction, ask: CREATE backupbuckets new, object: {kind: BackupEntry, spec: {seedName: a}}, want: 400 malformed-object}
- {as: a, to: seed-restriction, ask: CREATE backupentries garden-dev/new, object: {apiVersion: v1, spec: {seedName: a, bucketName: fair}}, want: 400 malformed-object}
- {as: gardenadm, to: shoot-restriction, ask: CREATE projects dev, object: {kind: Seed, spec: {namespace: garden-dev}}, want: 400 malformed-object}

# A ConfigMap must decode even if no Shoot names it.
- {to: authorization-configuration, ask: UPDATE configmaps garden-dev/unused, object: {data: [x]}, want: 500 malformed-object}

# Every operation on a Seed has a rule, so none passes as a request of a newer Gardener.
- {as: a, to: seed-restriction, ask: PATCH seeds a, want: allowed passed, also: [own-objects]}
- {as: a, to: seed-restriction, ask: PATCH seeds b, want: 403 not-own}

# Past a limit
- {to: validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, data: {kubeconfig: "%TAG ! x\n---\n{}"}, want: 400 past-limit}

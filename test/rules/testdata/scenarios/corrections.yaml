# Where we answer differently from Gardener's own controller, in every mode.
cases:
# Older fields
- {as: b, ask: get secrets garden/older, want: allowed path-found}
- {as: a, ask: get secrets garden/older, want: no-opinion no-path}
- {as: a, ask: get secrets garden/older-backup, want: allowed path-found}
- {as: a, ask: get secrets garden/older-dns, want: allowed path-found}
- {as: a, ask: get secrets garden/older-template, want: allowed path-found}
- {as: b, ask: get secrets garden/newer, want: allowed path-found}
- {as: b, ask: get secrets garden/superseded, want: no-opinion no-path}
# They state edges and no more: the search for backup credentials knows only credentialsRef.
- {as: a, to: seed-restriction, ask: CREATE secrets garden/older-template, want: 403 not-own}

# A broken ManagedSeed matches nothing, and does not end the search for backup credentials.
- {as: a, to: seed-restriction, ask: CREATE secrets garden/child-backup, finding: judged-creates}
- {as: b, to: seed-restriction, ask: CREATE secrets garden/child-backup, want: 403 not-own}
- {as: a, to: seed-restriction, ask: CREATE secrets garden/unreadable-backup, want: 403 not-own}
- {as: a, to: seed-restriction, ask: CREATE serviceaccounts garden/gardenlet-bootstrap-a-hostless, want: 500 object-missing}

# Provider types are trimmed, and those that make no label are skipped.
- {to: &labels sync-provider-secret-labels, ask: CREATE secrets garden-dev/infra, want: allowed patched, says: '{"provider.shoot.gardener.cloud/aws":"true"}'}
- to: *labels
  ask: CREATE secrets garden-dev/many
  want: allowed patched
  says: '{"provider.shoot.gardener.cloud/azure":"true","provider.shoot.gardener.cloud/gcp":"true"}'
- {to: *labels, ask: CREATE secrets garden-dev/none, want: allowed not-applicable}

# An internal domain Secret can be repaired.
- to: internal-domain-secret
  ask: UPDATE secrets garden/domain
  object: &well-annotated {metadata: {annotations: {dns.gardener.cloud/provider: p, dns.gardener.cloud/domain: new.example.org}}}
  want: allowed passed
- {to: internal-domain-secret, ask: UPDATE secrets garden/domain, object: *well-annotated, old: &unfinished {metadata: {annotations: {dns.gardener.cloud/domain: old.example.org}}}, want: 403 shoots-exist}
- {to: internal-domain-secret, ask: UPDATE secrets seed-empty/domain, object: *well-annotated, old: *unfinished, want: allowed passed}

# Deleting is always possible.
- to: validate-kubeconfig-secrets
  ask: &update UPDATE secrets garden-dev/k
  data: &unsafe {kubeconfig: "users: [{name: u, user: {token: canary, tokenFile: /canary}}]"}
  oldData: *unsafe
  old: &held {metadata: {finalizers: [x, z]}}
  object: {metadata: {finalizers: [z], managedFields: [{}]}, status: {a: 1}}
  want: allowed deletion-step
- {to: validate-kubeconfig-secrets, ask: *update, data: *unsafe, oldData: *unsafe, old: *held, object: *held, want: 422 unsafe-kubeconfig, says: 'user "u" has tokenFile'}
- {to: validate-kubeconfig-secrets, ask: *update, data: *unsafe, old: *held, want: 422 unsafe-kubeconfig}
- {config: &tiny "server: {resourceAdmissionConfiguration: {limits: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], size: 1}]}}", to: &size validate-resource-size, ask: *update, old: *held, want: allowed deletion-step}
- {config: *tiny, to: *size, ask: *update, old: *held, object: {metadata: {finalizers: [w]}}, want: 403 size-exceeded}
- {config: *tiny, to: *size, ask: *update, old: *held, object: {metadata: {labels: {a: b}}}, want: 403 size-exceeded}
- {config: *tiny, to: *size, ask: *update, old: *held, object: {metadata: {annotations: {gardener.cloud/timestamp: now}}}, want: 403 size-exceeded}
- config: *tiny
  to: *size
  ask: *update
  object: &confirmed {metadata: {annotations: {confirmation.gardener.cloud/deletion: "true", deletion.gardener.cloud/confirmed-by: me, gardener.cloud/timestamp: now}}}
  want: allowed deletion-step
- {config: *tiny, to: *size, ask: *update, object: *confirmed, old: {metadata: {annotations: {confirmation.gardener.cloud/deletion: "true"}}}, want: 403 size-exceeded}
- {config: *tiny, to: *size, ask: *update, object: {metadata: {annotations: {confirmation.gardener.cloud/deletion: "true", gardener.cloud/timestamp: KIBIBYTE}}}, want: allowed deletion-step}
- {config: *tiny, to: *size, ask: *update, object: {metadata: {annotations: {confirmation.gardener.cloud/deletion: "true", gardener.cloud/timestamp: KIBIBYTE+}}}, want: 403 size-exceeded}

# Log mode never refuses.
- config: &logging "server: {resourceAdmissionConfiguration: {operationMode: log, limits: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], size: 1, count: 1}]}}"
  to: *size
  ask: CREATE secrets garden-dev/k
  want: allowed log-mode
  says: the limit is 1
  counts: would_reject_resources_total
- {config: *logging, to: *size, ask: CREATE cloudprofiles aws, want: allowed log-mode, says: cannot count}
- {config: *logging, to: *size, ask: DELETE secrets garden-dev/k, want: allowed not-applicable}

# No answer and no log line repeats a Secret's value, which here always holds the word canary.
- {to: validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, data: {kubeconfig: "users: [{user: canary}]"}, want: 400 invalid-kubeconfig}
- {to: validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, data: *unsafe, want: 422 unsafe-kubeconfig, counts: rejected_resources_total}
- {to: validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, object: {data: {kubeconfig: canary!}}, want: 400 malformed-object}
- as: a
  to: seed-restriction
  ask: CREATE secrets kube-system/bootstrap-token-cccccc
  object: {type: bootstrap.kubernetes.io/token}
  data:
    description: A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.ManagedSeed resource garden/canary.
    usage-bootstrap-authentication: "true"
    usage-bootstrap-signing: "true"
  want: 403 not-own
- to: authentication-configuration
  ask: CREATE shoots garden-dev/new
  object:
    metadata: {uid: uid-new, annotations: {authentication.gardener.cloud/issuer: managed}}
    spec: {kubernetes: {kubeAPIServer: {structuredAuthentication: {configMapName: documents}}}}
  want: 422 invalid-document
  says: jwt[0].issuer.url

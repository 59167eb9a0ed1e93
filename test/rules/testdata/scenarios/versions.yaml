# Living with a newer Gardener.
cases:
# Requests without a rule
- {as: a, to: seed-restriction, ask: UPDATE leases seed-a/x, config: &allow "unknownRequests: allow", want: allowed unknown-request, says: no rule, counts: unknown_requests_total}
- {as: a, to: seed-restriction, ask: UPDATE leases seed-a/x, want: 400 unlisted, says: "unknownRequests: allow", counts: unknown_requests_total}
- {as: root, to: shoot-restriction, ask: CREATE bastions garden-dev/x, config: *allow, finding: own-objects} # the write policy still applies
- {as: root, to: shoot-restriction, ask: CREATE shoots garden-dev/root, config: *allow, want: 400 unlisted}
- {as: gardenadm, to: shoot-restriction, ask: CREATE backupbuckets x, config: *allow, want: 400 unlisted}
- {as: gardenadm, to: shoot-restriction, ask: UPDATE shoots garden-dev/root, want: 400 unlisted}
- {to: &future /webhooks/from-the-future, ask: CREATE secrets garden/x, config: *allow, want: allowed unknown-request, says: no rule, counts: unknown_requests_total}
- {to: *future, ask: CREATE secrets garden/x, want: 404 unlisted, says: "unknownRequests: allow"}
- {to: *future, ask: CREATE configmaps kube-system/garden-admission, want: allowed unknown-request}
- {as: a, to: *future, ask: CREATE configmaps kube-system/garden-admission, want: 404 unlisted}
- {as: a, to: *future, ask: UPDATE secrets garden/admin, data: {a: b}, config: *allow, finding: read-only-references}

# Another version of a known resource is judged as usual.
- {as: a, to: seed-restriction, ask: CREATE backupbuckets new, object: {apiVersion: core.gardener.cloud/v1, spec: {seedName: a}}, want: allowed passed}

# Extensions' service accounts
- {as: root, to: &accounts shoot-service-accounts, ask: &reserved CREATE serviceaccounts garden-dev/extension-shoot--root--dns, want: allowed passed}
- {as: root, to: *accounts, ask: CREATE serviceaccounts/token garden-dev/extension-shoot--root--dns, want: allowed passed}
- {as: gardener, to: *accounts, ask: *reserved, want: allowed passed}
- {to: *accounts, ask: CREATE serviceaccounts garden-dev/robot, want: allowed not-applicable}
- {to: *accounts, ask: *reserved, want: 403 reserved-name}
- {to: *accounts, ask: CREATE serviceaccounts garden-dev/, object: {metadata: {generateName: extension-shoot--root--}}, want: 403 reserved-name}
- {as: gardenadm, to: *accounts, ask: *reserved, want: 403 reserved-name}
- {as: root's extension, to: *accounts, ask: *reserved, want: 403 reserved-name}
- {as: root, to: *accounts, ask: CREATE serviceaccounts garden/extension-shoot--root--dns, want: 403 reserved-name}
- {as: root, to: *accounts, ask: CREATE serviceaccounts garden-dev/extension-shoot--root, want: 403 reserved-name}
- {to: *accounts, ask: CREATE secrets garden-dev/x, want: 400 wrong-request}

# Unknown and repeated keys in an audit policy
- to: audit-policies
  ask: &new CREATE shoots garden-dev/new
  object: &misspelt {spec: {kubernetes: {kubeAPIServer: {auditConfig: {auditPolicy: {configMapRef: {name: documents}}}}}}}
  want: allowed passed
  says: userGruops
- to: audit-policies
  ask: *new
  object: &repeated {spec: {kubernetes: {kubeAPIServer: {auditConfig: {auditPolicy: {configMapRef: {name: repeated}}}}}}}
  want: allowed passed
  says: '"rules" already set'
- {config: &strict "featureGates: {StrictAuditPolicyValidation: true}", to: audit-policies, ask: *new, object: *misspelt, want: 422 invalid-document, says: userGruops}
- {config: *strict, to: audit-policies, ask: *new, object: *repeated, want: 422 invalid-document}

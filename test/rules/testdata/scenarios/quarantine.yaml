# A quarantine holds in every mode, at every endpoint.
garden:
- {apiVersion: v1, kind: Namespace, metadata: {name: seed-a, labels: &on {garden-admission/quarantine: "false"}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: seed-both, labels: *on}}
- {apiVersion: v1, kind: Namespace, metadata: {name: b, labels: *on}}
- {apiVersion: v1, kind: Namespace, metadata: {name: garden-dev, labels: {garden-admission/quarantine-root: ""}}}
cases:
- {as: a, ask: get secrets garden-dev/infra, want: &nothing no-opinion quarantined}
- {as: a, ask: list backupbuckets, want: *nothing}
- {as: a, ask: create events garden/, want: *nothing}
- {as: a's extension, ask: get secrets seed-a/x, want: *nothing}
- {as: both's extension, ask: get shoots garden/both, want: *nothing}
- {as: root, ask: get shoots garden-dev/root, want: *nothing}
- {as: root's extension, ask: get leases garden-dev/root--x, want: *nothing}
- {as: gardenadm, ask: create shoots garden-dev/, want: *nothing}
- {as: b, ask: get shoots garden-dev/other, want: allowed path-found}
- {as: child, ask: list backupbuckets, want: allowed always-allowed}
- {as: "gardener.cloud:system:seed:ab", ask: list backupbuckets, want: allowed always-allowed}
- {as: "gardener.cloud:system:shoot:garden-dev:root2", ask: get shoots garden-dev/root2, want: allowed special-case}

- {as: a, to: &writes client-writes, ask: UPDATE leases gardener-system-seed-lease/a, want: &refused 403 quarantined}
- {as: a, to: *writes, ask: UPDATE events garden/x, want: *refused}
- {as: a, to: audit-policies, ask: UPDATE shoots garden-dev/app, want: *refused}
- {as: a, to: /webhooks/from-the-future, ask: UPDATE shoots garden-dev/app, config: "unknownRequests: allow", want: *refused}
- {as: "system:serviceaccount:seed-a:any", to: *writes, ask: UPDATE secrets garden/x, want: *refused}
- {as: &admins "system:bootstrap:aaaaaa", to: seed-restriction, ask: &csr CREATE certificatesigningrequests x, certificate: "gardener.cloud:system:seed:a", want: *refused}
- {as: *admins, to: *writes, ask: *csr, certificate: "gardener.cloud:gardenadm:shoot:garden-dev:root", want: *refused}
- {as: *admins, to: *writes, ask: *csr, certificate: "gardener.cloud:system:seed:b", want: allowed passed}

# No client sets or lifts one, whatever RBAC allows it.
- {as: b, to: *writes, ask: UPDATE namespaces seed-c, object: &labelled {metadata: {labels: *on}}, want: *refused}
- {as: b, to: *writes, ask: UPDATE namespaces/status seed-a, old: *labelled, want: *refused}
- {as: b, to: *writes, ask: DELETE namespaces seed-a, old: *labelled, want: *refused}
- {to: *writes, ask: UPDATE namespaces seed-a, old: *labelled, want: allowed not-applicable}

# A case with a finding is refused when that rule is enforced, and else allowed and counted.
# Any other must get its answer, and no finding, in every mode.
audit: [granted-references, read-only-references, plain-secrets, bootstrap-identity]
cases:
# pinned-selectors
- {as: a, ask: list shoots, labels: name.seed.gardener.cloud/a=true, want: allowed selector-met}
- {as: a, ask: watch seeds, labels: "!x,name.seed.gardener.cloud/a in (true)", want: allowed selector-met}
- {as: a, ask: list shoots, labels: "!x", finding: pinned-selectors}
- {as: a, ask: list shoots, labels: name.seed.gardener.cloud/a, finding: pinned-selectors}
- {as: a, ask: list managedseeds, labels: name.seed.gardener.cloud/a!=false, finding: pinned-selectors}
- {as: a, ask: watch seeds, labels: "name.seed.gardener.cloud/a in (true,false)", finding: pinned-selectors}
- {as: a, ask: list shoots, labels: name.seed.gardener.cloud/b=true, want: no-opinion selector-missing}
- {as: root, ask: list backupbuckets, fields: "spec.shootRef.name=root,spec.shootRef.namespace=garden-dev", want: allowed selector-met}
- {as: root, ask: list backupentries, fields: spec.shootRef.name=root, finding: pinned-selectors}
- {as: root, ask: list controllerinstallations, fields: spec.shootRef.namespace=garden-dev, finding: pinned-selectors}
- {as: root, ask: list secrets garden/, labels: "!x", finding: pinned-selectors}

# bootstrap-credentials
- as: a
  to: seed-restriction
  ask: &binding CREATE clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:gardenlet-bootstrap-child
  object:
    roleRef: &role {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "gardener.cloud:system:seed-bootstrapper"}
    subjects: [&account {kind: ServiceAccount, namespace: garden, name: gardenlet-bootstrap-child}]
  want: allowed passed
- {as: a, to: seed-restriction, ask: *binding, object: {roleRef: *role, subjects: [{kind: Group, name: everyone}]}, finding: bootstrap-credentials}
- {as: a, to: seed-restriction, ask: *binding, object: {roleRef: *role, subjects: [*account, *account]}, finding: bootstrap-credentials}
- as: a
  to: seed-restriction
  ask: CREATE clusterrolebindings gardener.cloud:system:seed-bootstrapper:garden:child
  object: {roleRef: *role, subjects: [*account]}
  finding: bootstrap-credentials
- {as: b, to: seed-restriction, ask: *binding, object: {roleRef: *role}, want: 403 not-own}
- as: root
  to: shoot-restriction
  ask: &token CREATE secrets kube-system/bootstrap-token-cccccc
  data: {description: &for-root "A bootstrap token for the Gardenlet for seedmanagement.gardener.cloud/v1alpha1.Gardenlet resource garden-dev/root."}
  want: allowed passed
- {as: root, to: shoot-restriction, ask: *token, data: {description: *for-root, auth-extra-groups: ""}, finding: bootstrap-credentials}

# generated-secret
- {as: a, ask: get secrets garden/generated-bucket-fair, want: allowed path-found}
- {as: root, ask: get secrets kube-system/generated-bucket-hosted, want: allowed path-found}
- {as: a, ask: get secrets garden-dev/infra, want: allowed path-found}
- {as: a, ask: get secrets garden/admin, finding: generated-secret}
- {as: a, ask: delete secrets garden/admin, finding: generated-secret}
- {as: a, ask: get secrets kube-system/generated-bucket-astray, finding: generated-secret}
- {as: b, ask: delete secrets garden/admin, want: no-opinion no-path}

# issuer-secret-name
- as: a
  to: seed-restriction
  ask: CREATE secrets gardener-system-shoot-issuer/dev--uid-app
  object: &of-app
    metadata: {labels: {shoot.gardener.cloud/name: app, shoot.gardener.cloud/namespace: garden-dev, discovery.gardener.cloud/public: serviceaccount}}
  want: allowed passed
- {as: a, to: seed-restriction, ask: CREATE secrets gardener-system-shoot-issuer/dev--uid-other, object: *of-app, finding: issuer-secret-name}
- {as: a, to: seed-restriction, ask: CREATE secrets gardener-system-shoot-issuer/wrong--uid-app, object: *of-app, finding: issuer-secret-name} # though it exists

# gardenadm-scope
- {as: gardenadm, ask: create shoots garden-dev/, want: allowed special-case}
- {as: gardenadm, ask: mark-self-hosted shoots garden-dev/root, want: allowed special-case}
- {as: gardenadm, ask: patch shoots/status garden-dev/root, want: allowed special-case}
- {as: gardenadm, ask: patch shoots/binding garden-dev/root, finding: gardenadm-scope}
- {as: gardenadm, ask: patch shoots garden-dev/app, finding: gardenadm-scope}
- {as: gardenadm, ask: mark-self-hosted shoots garden-dev/app, finding: gardenadm-scope}
- {as: gardenadm, ask: create shoots/adminkubeconfig garden-dev/root, finding: gardenadm-scope}
- {as: gardenadm, ask: get cloudprofiles/status aws, finding: gardenadm-scope}
- {as: gardenadm, ask: patch shoots garden-other/app, want: no-opinion wrong-namespace}

# extension-leases
- {as: root's extension, ask: delete leases garden-dev/root--leader, want: allowed special-case}
- {as: root's extension, ask: deletecollection leases garden-dev/, finding: extension-leases}
- {as: root's extension, ask: deletecollection leases garden/, want: no-opinion wrong-namespace}
- {as: both's extension, ask: deletecollection leases seed-both/, want: allowed special-case}

# related-deletes: each exception on an object that exists, and its nearest miss
- {as: a, ask: delete secrets garden-dev/gone, want: allowed unreferenced-delete}
- {as: a, ask: delete secrets garden-dev/unreferenced, finding: related-deletes}
- {as: a, ask: delete secrets gardener-system-shoot-issuer/dev--uid-app, want: allowed unreferenced-delete}
- {as: b, ask: delete secrets gardener-system-shoot-issuer/dev--uid-app, finding: related-deletes}
- {as: a, ask: delete secrets gardener-system-shoot-issuer/wrong--uid-app, finding: related-deletes}
- {as: root, ask: delete secrets gardener-system-shoot-issuer/dev--uid-root, want: allowed unreferenced-delete}
- {as: both's extension, ask: delete secrets gardener-system-shoot-issuer/garden--uid-shoot-both, want: allowed unreferenced-delete}
- {as: both's extension, ask: delete secrets garden-dev/unreferenced, finding: related-deletes}
- {as: a, ask: delete backupbuckets uid-a, want: allowed unreferenced-delete}
- {as: a, ask: delete backupbuckets uid-b, finding: related-deletes}
- {as: a, ask: delete backupentries garden-dev/source-app, want: allowed unreferenced-delete}
- {as: a, ask: delete backupentries garden-dev/source-other, finding: related-deletes}
- {as: a, ask: delete secrets kube-system/bootstrap-token-aaaaaa, want: allowed unreferenced-delete}
- {as: b, ask: delete secrets kube-system/bootstrap-token-aaaaaa, finding: related-deletes}
- {as: a, ask: delete secrets kube-system/bootstrap-token-bbbbbb, finding: related-deletes}

# own-objects
- {as: a, to: seed-restriction, ask: CREATE bastions garden-dev/door, object: {spec: {seedName: a, shootRef: {name: app}}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: CREATE bastions garden-dev/door, object: {spec: {seedName: a, shootRef: {name: other}}}, finding: own-objects}
- {as: a, to: seed-restriction, ask: CREATE backupbuckets new, object: {spec: {seedName: a}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: CREATE backupbuckets uid-both, object: {spec: {seedName: a}}, finding: own-objects}
- {as: a, to: seed-restriction, ask: CREATE secrets garden/generated-bucket-fair, want: allowed passed}
- {as: a, to: seed-restriction, ask: CREATE secrets seed-b/generated-bucket-fair, finding: own-objects}
- {as: a, to: seed-restriction, ask: CREATE leases seed-a/gardenlet-leader-election, want: allowed passed}
- {as: a, to: seed-restriction, ask: CREATE leases seed-b/gardenlet-leader-election, finding: own-objects}
- {as: root, to: shoot-restriction, ask: CREATE secrets kube-system/generated-bucket-hosted, want: allowed passed}
- {as: root, to: shoot-restriction, ask: CREATE secrets garden/generated-bucket-hosted, finding: own-objects}
- {as: root, to: shoot-restriction, ask: CREATE secrets garden/generated-bucket-fair, want: 403 not-own}
- {as: gardenadm, to: shoot-restriction, ask: CREATE secrets garden-dev/backup, want: allowed passed}
- {as: gardenadm, to: shoot-restriction, ask: CREATE secrets garden-dev/generated-bucket-hosted, finding: own-objects}

# unchanged-spec
- {as: a, to: seed-restriction, ask: UPDATE bastions garden-dev/door, object: {spec: {seedName: a, ingress: []}}, old: {spec: {seedName: a}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: UPDATE backupbuckets fair, object: {spec: {secretRef: {name: admin}}}, old: {spec: {}}, finding: unchanged-spec}
- {as: a, to: seed-restriction, ask: UPDATE backupbuckets fair, object: {spec: {provider: {type: aws, region: ""}}}, old: {spec: {provider: {type: aws}}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: UPDATE gardenlets garden/a, object: {spec: {deployment: {resources: {limits: {memory: 1024Mi}}}}}, old: &gibibyte {spec: {deployment: {resources: {limits: {memory: 1Gi}}}}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: UPDATE gardenlets garden/a, object: {spec: {deployment: {resources: {limits: {memory: 1G}}}}}, old: *gibibyte, finding: unchanged-spec}
- {as: a, to: seed-restriction, ask: UPDATE gardenlets garden/a, object: {spec: {deployment: {resources: {limits: {memory: "1e2000000000"}}}}}, old: *gibibyte, finding: unchanged-spec}
- {as: a, to: seed-restriction, ask: UPDATE gardenlets garden/a, object: {spec: {deployment: {resources: {limits: {memory: " 1e-2000000000"}}}}}, old: *gibibyte, finding: unchanged-spec}
- {as: a, to: seed-restriction, ask: UPDATE gardenlets garden/a, object: {spec: {deployment: {newer: field, resources: {limits: {memory: 1Gi}}}}}, old: *gibibyte, finding: unchanged-spec}
- {as: a, to: seed-restriction, ask: UPDATE shoots garden-dev/app, object: {spec: {region: defaulted}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: UPDATE backupentries garden-dev/app, object: {spec: {bucketName: fair, seedName: a}}, want: allowed passed}
- {as: a, to: seed-restriction, ask: UPDATE backupentries garden-dev/app, object: {spec: {bucketName: theirs}}, finding: unchanged-spec}
- {as: root, to: shoot-restriction, ask: UPDATE backupentries garden-dev/x, object: {spec: {shootRef: &root {namespace: garden-dev, name: root}, bucketName: hosted}}, old: &of-root {spec: {shootRef: *root}}, want: allowed passed}
- {as: root, to: shoot-restriction, ask: UPDATE backupentries garden-dev/x, object: {spec: {shootRef: {name: app}}}, old: *of-root, finding: unchanged-spec}
- {as: root, to: shoot-restriction, ask: UPDATE managedseeds garden-dev/on-root, object: {spec: {shoot: {name: app}}}, old: {spec: {shoot: {name: root}}}, finding: unchanged-spec}
- {as: root, to: shoot-restriction, ask: UPDATE managedseeds garden/child, want: 403 not-own}

# kubeconfig-references
- {to: &kubeconfigs validate-kubeconfig-secrets, ask: CREATE secrets garden-dev/k, data: {kubeconfig: "users: [{user: {token: canary}}]"}, want: allowed passed}
- {to: *kubeconfigs, ask: CREATE secrets garden-dev/k, data: {kubeconfig: "clusters: [{name: canary, cluster: {certificate-authority: /canary}}]"}, finding: kubeconfig-references}
- {to: *kubeconfigs, ask: CREATE secrets garden-dev/k, data: {kubeconfig: "users: [{user: {as-user-extra: {k: [canary]}}}]"}, finding: kubeconfig-references}
- {to: *kubeconfigs, ask: CREATE secrets garden-dev/k, data: {kubeconfig: "users: [{user: {auth-provider: {name: canary}}}]"}, finding: kubeconfig-references}
- {to: *kubeconfigs, ask: UPDATE secrets garden-dev/k, data: &as-uid {kubeconfig: "users: [{user: {as-uid: canary}}]"}, oldData: {}, finding: kubeconfig-references}
- {to: *kubeconfigs, ask: UPDATE secrets garden-dev/k, data: *as-uid, oldData: *as-uid, want: allowed passed}

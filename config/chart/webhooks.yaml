# The admission webhooks, in order. A test holds the result to the command manifests.
# A rule is written as: operations, group/version, resources.
projects: &projects
  matchLabels: {gardener.cloud/role: project}
tenantProjects: &tenantProjects
  matchExpressions:
    - {key: gardener.cloud/role, operator: In, values: [project]}
    - {key: app, operator: NotIn, values: [gardener]}
shootConfiguration: &shootConfiguration
  - [[CREATE, UPDATE], core.gardener.cloud/v1beta1, [shoots]]
  - [[UPDATE], /v1, [configmaps]]

Validating:
  - name: validate-namespace-deletion
    path: /webhooks/validate-namespace-deletion
    namespaceSelector: *projects
    rules: [[[DELETE], /v1, [namespaces]]]
  - name: validate-kubeconfig-secrets
    path: /webhooks/validate-kubeconfig-secrets
    namespaceSelector: *tenantProjects
    rules: [[[CREATE, UPDATE], /v1, [secrets]]]
  - name: internal-domain-secret
    path: /webhooks/admission/validate-internal-domain
    objectSelector: {matchLabels: {role: internal-domain}}
    rules: [[[CREATE, UPDATE, DELETE], /v1, [secrets]]]
  - name: audit-policies
    path: /webhooks/audit-policies
    namespaceSelector: *projects
    rules: *shootConfiguration
  - name: authentication-configuration
    path: /webhooks/authentication-configuration
    namespaceSelector: *projects
    rules: *shootConfiguration
  - name: authorization-configuration
    path: /webhooks/authorization-configuration
    namespaceSelector: *projects
    rules: *shootConfiguration
  - name: shoot-kubeconfig-secret-ref
    path: /webhooks/validate-shoot-kubeconfig-secret-ref
    namespaceSelector: *projects
    rules: [[[UPDATE], /v1, [secrets]]]
  - name: update-restriction
    path: /webhooks/update-restriction
    objectSelector: {matchLabels: {gardener.cloud/update-restriction: "true"}}
    rules: [[[CREATE, UPDATE, DELETE], /v1, [secrets, configmaps]]]
  - name: validate-resource-size
    path: /webhooks/validate-resource-size
    namespaceSelector: *tenantProjects
    rulesFromLimits: true
  - name: seed-restriction
    path: /webhooks/admission/seedrestriction
    clients: >-
      'gardener.cloud:system:seeds' in request.userInfo.groups ||
      request.userInfo.groups.exists(e, e.startsWith('system:serviceaccounts:seed-'))
    rules:
      - [[CREATE], /v1, [configmaps, secrets, serviceaccounts]]
      - [[CREATE], rbac.authorization.k8s.io/v1, [clusterrolebindings]]
      - [[CREATE], coordination.k8s.io/v1, [leases]]
      - [[CREATE], certificates.k8s.io/v1, [certificatesigningrequests]]
      - [[CREATE], core.gardener.cloud/v1beta1, [backupentries, internalsecrets, shootstates]]
      - [[CREATE, DELETE], core.gardener.cloud/v1beta1, [backupbuckets]]
      - [[CREATE, UPDATE, DELETE], core.gardener.cloud/v1beta1, [seeds]]
      - [[CREATE], operations.gardener.cloud/v1alpha1, [bastions]]
  - name: shoot-restriction
    path: /webhooks/admission/shootrestriction
    clients: >-
      'gardener.cloud:system:shoots' in request.userInfo.groups ||
      (request.userInfo.groups.exists(e, e == 'system:serviceaccounts:garden' || e.startsWith('system:serviceaccounts:garden-')) &&
      request.userInfo.username.contains(':extension-shoot--'))
    rules:
      - [[CREATE], /v1, [configmaps, secrets]]
      - [[CREATE], core.gardener.cloud/v1beta1, [backupbuckets, backupentries, internalsecrets, projects, shoots]]

Mutating:
  - name: sync-provider-secret-labels
    path: /webhooks/sync-provider-secret-labels
    namespaceSelector: *projects
    rules:
      - [[CREATE, UPDATE], /v1, [secrets]]
      - [[CREATE, UPDATE], core.gardener.cloud/v1beta1, [internalsecrets]]

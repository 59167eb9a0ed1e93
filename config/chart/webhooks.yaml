# Generated from internal/endpoints by: go test ./test/docs -update
Mutating:
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/sync-provider-secret-labels
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: sync-provider-secret-labels.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - secrets
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - internalsecrets
  sideEffects: None
  timeoutSeconds: 10
Validating:
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/validate-namespace-deletion
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: validate-namespace-deletion.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - DELETE
    resources:
    - namespaces
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/validate-kubeconfig-secrets
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: validate-kubeconfig-secrets.gardener.cloud
  namespaceSelector:
    matchExpressions:
    - key: gardener.cloud/role
      operator: In
      values:
      - project
    - key: app
      operator: NotIn
      values:
      - gardener
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - secrets
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/admission/validate-internal-domain
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: internal-domain-secret.gardener.cloud
  objectSelector:
    matchLabels:
      role: internal-domain
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - secrets
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/audit-policies
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: audit-policies.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - shoots
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - configmaps
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/authentication-configuration
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: authentication-configuration.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - shoots
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - configmaps
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/authorization-configuration
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: authorization-configuration.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - shoots
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - configmaps
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/validate-shoot-kubeconfig-secret-ref
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: shoot-kubeconfig-secret-ref.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - secrets
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/update-restriction
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: update-restriction.gardener.cloud
  objectSelector:
    matchLabels:
      gardener.cloud/update-restriction: "true"
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - secrets
    - configmaps
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/validate-resource-size
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  - expression: '!(request.resource.group in [''authentication.k8s.io'', ''authorization.k8s.io''])'
    name: not-reviews
  matchPolicy: Equivalent
  name: validate-resource-size.gardener.cloud
  namespaceSelector:
    matchExpressions:
    - key: gardener.cloud/role
      operator: In
      values:
      - project
    - key: app
      operator: NotIn
      values:
      - gardener
  rules:
  - operations:
    - CREATE
    - UPDATE
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/admission/seedrestriction
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: has(request.userInfo.groups) && ('gardener.cloud:system:seeds' in
      request.userInfo.groups || request.userInfo.groups.exists(e, e.startsWith('system:serviceaccounts:seed-'))
      || 'gardener.cloud:system:shoots' in request.userInfo.groups || (request.userInfo.groups.exists(e,
      e == 'system:serviceaccounts:garden' || e.startsWith('system:serviceaccounts:garden-'))
      && request.userInfo.username.contains(':extension-shoot--')) || request.resource.resource
      == 'certificatesigningrequests' && (request.userInfo.username.startsWith('system:bootstrap:')
      || request.userInfo.username.contains(':gardenlet-bootstrap-')) && object.spec.signerName
      != 'kubernetes.io/kube-apiserver-client-kubelet')
    name: clients-only
  matchPolicy: Equivalent
  name: seed-restriction.gardener.cloud
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - configmaps
    - secrets
    - serviceaccounts
  - apiGroups:
    - rbac.authorization.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - clusterrolebindings
  - apiGroups:
    - coordination.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - leases
  - apiGroups:
    - certificates.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - certificatesigningrequests
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    resources:
    - backupentries
    - internalsecrets
    - shootstates
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - DELETE
    resources:
    - backupbuckets
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - seeds
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - bastions
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/admission/shootrestriction
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: has(request.userInfo.groups) && ('gardener.cloud:system:shoots' in
      request.userInfo.groups || (request.userInfo.groups.exists(e, e == 'system:serviceaccounts:garden'
      || e.startsWith('system:serviceaccounts:garden-')) && request.userInfo.username.contains(':extension-shoot--')))
    name: clients-only
  matchPolicy: Equivalent
  name: shoot-restriction.gardener.cloud
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - configmaps
    - secrets
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    resources:
    - backupbuckets
    - backupentries
    - internalsecrets
    - projects
    - shoots
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/admission/shootserviceaccounts
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: request.?name.orValue('').startsWith('extension-shoot--') || object.?metadata.?generateName.orValue('').startsWith('extension-shoot--')
    name: extension-accounts
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: self-hosted-shoot-extension-serviceaccounts.gardener.cloud
  namespaceSelector:
    matchLabels:
      gardener.cloud/role: project
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - serviceaccounts
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - serviceaccounts/token
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/finalizer-restriction
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.metadata.finalizers) || oldObject != null && has(oldObject.metadata.finalizers)
    name: has-finalizers
  - expression: '!(has(request.name) && (request.name.startsWith(''gardener-admission-controller'')
      || request.name.startsWith(''sh.helm.release.v1.'')) && (has(request.namespace)
      ? request.namespace == ''RELEASE-NAMESPACE'' && request.resource.resource !=
      ''namespaces'' && !request.resource.group.endsWith(''.gardener.cloud'') : request.resource.group
      == ''rbac.authorization.k8s.io''))'
    name: not-own-objects
  matchPolicy: Equivalent
  name: finalizer-restriction.gardener.cloud
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    resources:
    - secrets
    - configmaps
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    resources:
    - shoots
    - secretbindings
    - quotas
    - namespacedcloudprofiles
  - apiGroups:
    - security.gardener.cloud
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    resources:
    - credentialsbindings
    - workloadidentities
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    resources:
    - bastions
  - apiGroups:
    - rbac.authorization.k8s.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    resources:
    - roles
    - rolebindings
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - shoots/metadata
    - secretbindings/metadata
    - quotas/metadata
    - namespacedcloudprofiles/metadata
  - apiGroups:
    - security.gardener.cloud
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - credentialsbindings/metadata
    - workloadidentities/metadata
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - bastions/metadata
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    service:
      name: gardener-admission-controller
      namespace: RELEASE-NAMESPACE
      path: /webhooks/admission/clientwrites
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: has(request.userInfo.groups) && ('gardener.cloud:system:seeds' in
      request.userInfo.groups || request.userInfo.groups.exists(e, e.startsWith('system:serviceaccounts:seed-'))
      || 'gardener.cloud:system:shoots' in request.userInfo.groups || (request.userInfo.groups.exists(e,
      e == 'system:serviceaccounts:garden' || e.startsWith('system:serviceaccounts:garden-'))
      && request.userInfo.username.contains(':extension-shoot--')) || request.resource.resource
      == 'certificatesigningrequests' && (request.userInfo.username.startsWith('system:bootstrap:')
      || request.userInfo.username.contains(':gardenlet-bootstrap-')) && object.spec.signerName
      != 'kubernetes.io/kube-apiserver-client-kubelet')
    name: clients-only
  - expression: '!(request.resource.resource == ''leases'' && request.operation !=
      ''DELETE'' && (request.?namespace.orValue('''') == ''gardener-system-seed-lease''
      && request.userInfo.username == ''gardener.cloud:system:seed:'' + request.?name.orValue('''')
      || request.?name.orValue('''').startsWith(''self-hosted-shoot-'') && request.userInfo.username
      == ''gardener.cloud:system:shoot:'' + request.?namespace.orValue('''') + '':''
      + request.?name.orValue('''').replace(''self-hosted-shoot-'', '''', 1) || request.?namespace.orValue('''').startsWith(''seed-'')
      && request.userInfo.username.startsWith(''system:serviceaccount:'' + request.?namespace.orValue('''')
      + '':'') || request.?name.orValue('''').contains(''--'') && request.userInfo.username.startsWith(''system:serviceaccount:''
      + request.?namespace.orValue('''') + '':extension-shoot--'' + request.?name.orValue('''').split(''--'')[0]
      + ''--'')) && object.metadata.?ownerReferences.orValue([]).all(o, o.kind ==
      ''Seed'' && request.userInfo.username == ''gardener.cloud:system:seed:'' + o.name
      || o.kind == ''Shoot'' && request.userInfo.username == ''gardener.cloud:system:shoot:''
      + request.?namespace.orValue('''') + '':'' + o.name) || request.resource.resource
      == ''shoots'' && request.?subResource.orValue('''') == ''status'' && request.userInfo.username
      == ''gardener.cloud:system:seed:'' + oldObject.?spec.?seedName.orValue('''')
      && object.metadata.?annotations == oldObject.metadata.?annotations && object.metadata.?ownerReferences
      == oldObject.metadata.?ownerReferences && object.?status.?seedName == oldObject.?status.?seedName)'
    name: not-routine
  matchPolicy: Equivalent
  name: client-writes.gardener.cloud
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - configmaps/*
    - namespaces/*
    - secrets/*
    - serviceaccounts/*
  - apiGroups:
    - certificates.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - certificatesigningrequests/*
  - apiGroups:
    - coordination.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - leases/*
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - backupbuckets/*
    - backupentries/*
    - controllerinstallations/*
    - internalsecrets/*
    - seeds/*
    - shoots/*
    - shootstates/*
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - bastions/*
  - apiGroups:
    - rbac.authorization.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - clusterrolebindings/*
  - apiGroups:
    - security.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - workloadidentities/*
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - gardenlets/*
    - managedseeds/*
  sideEffects: None
  timeoutSeconds: 10

apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gardener-admission-controller
webhooks:
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    url: https://127.0.0.1/webhooks/validate-namespace-deletion
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/validate-kubeconfig-secrets
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/admission/validate-internal-domain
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
    url: https://127.0.0.1/webhooks/audit-policies
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/authentication-configuration
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/authorization-configuration
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/validate-shoot-kubeconfig-secret-ref
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/update-restriction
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
    url: https://127.0.0.1/webhooks/admission/seedrestriction
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/admission/seedrestriction
  failurePolicy: Fail
  matchConditions:
  - expression: has(request.userInfo.groups) && ('gardener.cloud:system:seeds' in
      request.userInfo.groups || request.userInfo.groups.exists(e, e.startsWith('system:serviceaccounts:seed-'))
      || request.resource.resource in ['seeds', 'bastions', 'backupbuckets'] && request.userInfo.username.startsWith('system:serviceaccount:garden:extension-shoot--'))
    name: clients-only
  - expression: request.operation != 'UPDATE' || request.resource.resource == 'seeds'
      && request.subResource == 'metadata' || object.?spec != oldObject.?spec || object.metadata.?annotations
      != oldObject.metadata.?annotations || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
      || object.?status.?seedName != oldObject.?status.?seedName || object.?status.?generatedSecretRef
      != oldObject.?status.?generatedSecretRef
    name: judged-change
  matchPolicy: Equivalent
  name: seed-restriction-additions.gardener.cloud
  rules:
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - gardenlets
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - seeds/metadata
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - seeds/status
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - backupbuckets
    - backupentries
    - controllerinstallations
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - bastions
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - gardenlets
    - managedseeds
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - shoots/metadata
    - backupbuckets/metadata
    - backupentries/metadata
    - controllerinstallations/metadata
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - bastions/metadata
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - gardenlets/metadata
    - managedseeds/metadata
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - shoots/status
    - backupbuckets/status
    - backupentries/status
    - controllerinstallations/status
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - bastions/status
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - gardenlets/status
    - managedseeds/status
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    url: https://127.0.0.1/webhooks/admission/shootrestriction
  failurePolicy: Fail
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
    url: https://127.0.0.1/webhooks/admission/shootrestriction
  failurePolicy: Fail
  matchConditions:
  - expression: has(request.userInfo.groups) && (('gardener.cloud:system:shoots' in
      request.userInfo.groups || (request.userInfo.groups.exists(e, e == 'system:serviceaccounts:garden'
      || e.startsWith('system:serviceaccounts:garden-')) && request.userInfo.username.contains(':extension-shoot--')))
      && !request.userInfo.username.startsWith('gardener.cloud:gardenadm:shoot:'))
    name: clients-only
  - expression: request.operation != 'UPDATE' || request.resource.resource == 'seeds'
      && request.subResource == 'metadata' || object.?spec != oldObject.?spec || object.metadata.?annotations
      != oldObject.metadata.?annotations || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
      || object.?status.?seedName != oldObject.?status.?seedName || object.?status.?generatedSecretRef
      != oldObject.?status.?generatedSecretRef
    name: judged-change
  matchPolicy: Equivalent
  name: shoot-restriction-additions.gardener.cloud
  rules:
  - apiGroups:
    - certificates.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - certificatesigningrequests
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - gardenlets
  - apiGroups:
    - coordination.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - leases
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - serviceaccounts
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    resources:
    - shootstates
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - backupbuckets
    - backupentries
    - controllerinstallations
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - bastions
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - gardenlets
    - managedseeds
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - shoots/metadata
    - backupbuckets/metadata
    - backupentries/metadata
    - controllerinstallations/metadata
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - bastions/metadata
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - gardenlets/metadata
    - managedseeds/metadata
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - shoots/status
    - backupbuckets/status
    - backupentries/status
    - controllerinstallations/status
  - apiGroups:
    - operations.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - bastions/status
  - apiGroups:
    - seedmanagement.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - gardenlets/status
    - managedseeds/status
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    url: https://127.0.0.1/webhooks/admission/shootserviceaccounts
  failurePolicy: Fail
  matchConditions:
  - expression: request.?name.orValue('').startsWith('extension-shoot--') || object.?metadata.?generateName.orValue('').startsWith('extension-shoot--')
    name: extension-accounts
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
    url: https://127.0.0.1/webhooks/finalizer-restriction
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.metadata.finalizers) || oldObject != null && has(oldObject.metadata.finalizers)
    name: has-finalizers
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
    url: https://127.0.0.1/webhooks/admission/clientwrites
  failurePolicy: Fail
  matchConditions:
  - expression: has(request.userInfo.groups) && ('gardener.cloud:system:seeds' in
      request.userInfo.groups || request.userInfo.groups.exists(e, e.startsWith('system:serviceaccounts:seed-'))
      || 'gardener.cloud:system:shoots' in request.userInfo.groups || (request.userInfo.groups.exists(e,
      e == 'system:serviceaccounts:garden' || e.startsWith('system:serviceaccounts:garden-'))
      && request.userInfo.username.contains(':extension-shoot--')))
    name: clients-only
  - expression: object.metadata.?labels[?'gardener.cloud/role'] != oldObject.metadata.?labels[?'gardener.cloud/role']
      || object.metadata.?annotations[?'garden-admission/allowed-seeds'] != oldObject.metadata.?annotations[?'garden-admission/allowed-seeds']
      || object.?secrets != oldObject.?secrets || !(request.resource.resource == 'serviceaccounts'
      && !request.name.startsWith('gardenlet-bootstrap-') || request.resource.resource
      == 'secrets' && (request.namespace == 'gardener-system-shoot-issuer' || request.name.startsWith('generated-bucket-'))
      || request.resource.resource == 'configmaps' && ['.ca-cluster', '.ca-kubelet'].exists(suffix,
      request.name.endsWith(suffix)) || request.resource.resource == 'internalsecrets'
      && ['.ca-client'].exists(suffix, request.name.endsWith(suffix)) || request.resource.resource
      == 'secrets' && ['.ca-cluster', '.ssh-keypair', '.ssh-keypair.old', '.monitoring'].exists(suffix,
      request.name.endsWith(suffix))) && (object.metadata.?labels != oldObject.metadata.?labels
      || object.metadata.?annotations != oldObject.metadata.?annotations || object.metadata.?ownerReferences
      != oldObject.metadata.?ownerReferences || size(object) != size(oldObject) ||
      object.exists(key, key != 'metadata' && object[?key] != oldObject[?key]))
    name: judged-change
  matchPolicy: Equivalent
  name: client-writes.gardener.cloud
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - secrets
    - configmaps
    - serviceaccounts
  - apiGroups:
    - rbac.authorization.k8s.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - clusterrolebindings
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - internalsecrets
  - apiGroups:
    - security.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - workloadidentities
  - apiGroups:
    - core.gardener.cloud
    apiVersions:
    - v1beta1
    operations:
    - UPDATE
    resources:
    - internalsecrets/metadata
  - apiGroups:
    - security.gardener.cloud
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - workloadidentities/metadata
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gardener-admission-controller
webhooks:
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    url: https://127.0.0.1/webhooks/sync-provider-secret-labels
  failurePolicy: Fail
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

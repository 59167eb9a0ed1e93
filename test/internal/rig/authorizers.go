package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/garden-admission/internal/endpoints"
)

// AuthorizerChain, given to StartGarden, makes kube-apiserver ask the server at url after RBAC, as Gardener's does.
func AuthorizerChain(t testing.TB, url, certDir string, timeout time.Duration) func(*envtest.Arguments) {
	t.Helper()
	folder := t.TempDir()
	chain := "apiVersion: apiserver.config.k8s.io/v1\nkind: AuthorizationConfiguration\nauthorizers:\n- {type: RBAC, " +
		"name: rbac}\n"
	for _, e := range endpoints.Authorizations {
		kubeconfig := filepath.Join(folder, e.Name)
		Must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `
clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: u}]
contexts: [{name: c, context: {cluster: c, user: u}}]
current-context: c`, url+e.Path, filepath.Join(certDir, "tls.crt")), 0o600))
		chain += fmt.Sprintf(`- type: Webhook
  name: %s
  webhook:
    {authorizedTTL: 1ns, unauthorizedTTL: 1ns, timeout: %s, failurePolicy: Deny, subjectAccessReviewVersion: v1,
     matchConditionSubjectAccessReviewVersion: v1, matchConditions: [{expression: %q}],
     connectionInfo: {type: KubeConfigFile, kubeConfigFile: %q}}
`, e.Name, timeout, e.MatchCondition, kubeconfig)
	}
	path := filepath.Join(folder, "chain.yaml")
	Must(t, os.WriteFile(path, []byte(chain), 0o600))
	return func(flags *envtest.Arguments) {
		flags.Disable("authorization-mode").Set("authorization-config", path)
	}
}

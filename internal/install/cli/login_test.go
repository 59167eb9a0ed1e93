package cli

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestOIDCAuthProvider(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 4102444800}`)) + ".x"
	var loggedIn atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token || loggedIn.Add(1) > 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Namespace"}`)
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: u, user: {auth-provider: {name: oidc, config: {client-id: c, idp-issuer-url: %[1]q, id-token: %q}}}}]`,
		server.URL, token), 0o600); err != nil {
		t.Fatal(err)
	}
	message := refusal(t, validGarden, "diff", "--kubeconfig="+kubeconfig, "--virtual-kubeconfig="+kubeconfig)
	if loggedIn.Load() != 2 {
		t.Errorf("the token has reached %d of the two clusters: %s", loggedIn.Load(), message)
	}
}

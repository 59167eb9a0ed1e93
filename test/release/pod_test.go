package release_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/test/internal/rig"
)

const configPath = "/etc/gardener-admission-controller/config/config.yaml"

// pod stands in for a kubelet. Of what it is given, it changes only file paths, addresses and ports.
type pod struct {
	root        string
	command     []string
	files       map[string][]byte
	webhookPort int
	ca          []byte
}

// gardenAccess gives a kubeconfig and, in the file that it names, a token of the ServiceAccount.
func gardenAccess(t *testing.T, garden *rig.Garden, namespace, tokenFile string) (kubeconfig, token []byte) {
	t.Helper()
	request := &authenticationv1.TokenRequest{}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	rig.Must(t, garden.Admin.SubResource("token").Create(t.Context(), account, request))
	authority := base64.StdEncoding.EncodeToString(garden.Env.Config.CAData)
	return fmt.Appendf(nil, `
apiVersion: v1
kind: Config
current-context: garden
clusters: [{name: garden, cluster: {server: %q, certificate-authority-data: %s}}]
contexts: [{name: garden, context: {cluster: garden, user: garden}}]
users: [{name: garden, user: {tokenFile: %q}}]
`, garden.Env.Config.Host, authority, tokenFile), []byte(request.Status.Token)
}

// start waits until the server is ready. stop ends it, and gives its log.
func (p pod) start(t *testing.T) (server *rig.Server, stop func() string) {
	t.Helper()
	server = &rig.Server{}
	rig.Must(t, yaml.Unmarshal(p.files[configPath], &server.Config))
	listen := func(listener string, port int) string {
		section := server.Section("server", listener)
		section["bindAddress"], section["port"] = "127.0.0.1", port
		return fmt.Sprint("://127.0.0.1:", port)
	}
	server.URL = "https" + listen("webhooks", p.webhookPort)
	server.ProbesURL, server.MetricsURL = "http"+listen("healthProbes", rig.FreePort(t)),
		"http"+listen("metrics", rig.FreePort(t))
	for key, section := range map[string]map[string]any{"kubeconfig": server.Section("gardenClientConnection"),
		"serverCertDir": server.Section("server", "webhooks", "tls")} {
		section[key] = p.root + section[key].(string)
	}
	for path, content := range p.files {
		if path == configPath {
			var err error
			content, err = yaml.Marshal(server.Config)
			rig.Must(t, err)
		}
		rig.Must(t, os.MkdirAll(filepath.Dir(p.root+path), 0o700))
		rig.Must(t, os.WriteFile(p.root+path, content, 0o600))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(p.ca)
	server.Client = &http.Client{Timeout: time.Minute,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: name + ".garden"}}}

	args := slices.Clone(p.command[1:])
	for i := range args {
		args[i] = strings.Replace(args[i], "=/", "="+p.root+"/", 1)
	}
	var log strings.Builder
	process := exec.Command(p.command[0], args...)
	process.Env, process.Stderr = []string{}, &log
	rig.Must(t, process.Start())
	stop = sync.OnceValue(func() string {
		_ = process.Process.Kill() // it may have exited
		_ = process.Wait()         // it was killed
		return log.String()
	})
	t.Cleanup(func() {
		if log := stop(); t.Failed() {
			t.Logf("the server's log:\n%s", log)
		}
	})
	rig.Eventually(t, "the pod is ready", func() bool {
		status, _ := server.Get(server.ProbesURL + "/readyz")
		return status == http.StatusOK
	})
	return server, stop
}

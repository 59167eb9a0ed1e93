package faults_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func (s *scene) enforcesSize() {
	s.t.Helper()
	s.answers(http.StatusOK, resourceSize, s.creation(configMap(10)))
	s.answers(http.StatusForbidden, resourceSize, s.creation(configMap(2000)))
}

// renameWebhooks gives the listener the name that it has in both older layouts.
func (s *scene) renameWebhooks() (server map[string]any) {
	server = s.Section("server")
	server["https"] = server["webhooks"]
	delete(server, "webhooks")
	return server
}

func TestThe2020LayoutHasOneListener(t *testing.T) {
	s := newScene(t)
	server := s.renameWebhooks()
	delete(server, "healthProbes")
	delete(server, "metrics")
	certificate, key := filepath.Join(s.CertDir, "server.pem"), filepath.Join(s.CertDir, "server-key.pem")
	rig.Must(t, os.Rename(filepath.Join(s.CertDir, "tls.crt"), certificate))
	rig.Must(t, os.Rename(filepath.Join(s.CertDir, "tls.key"), key))
	s.Section("server", "https")["tls"] = map[string]any{"serverCertPath": certificate, "serverKeyPath": key}
	s.ProbesURL, s.MetricsURL = s.URL, s.URL
	s.limitSize("1Ki")
	s.run().enforcesSize()
	if count, _ := s.Metric(t, prefix+"rejected_resources_total"); count != 1 || !s.passes("/healthz") {
		t.Error("/metrics or /healthz is not on the HTTPS port")
	}
	if s.logged("\tinfo\t", "Listening") != 1 {
		t.Error("want one listener, and a log in text")
	}
}

func TestTheMixedLayoutHasSeparateProbes(t *testing.T) {
	s := newScene(t)
	s.renameWebhooks()
	s.limitSize("1Ki")
	s.run().enforcesSize()
	if count, _ := s.Metric(t, prefix+"rejected_resources_total"); count != 1 {
		t.Errorf("%v rejections are counted", count)
	}
}

func TestAnUnknownKeyIsNamedAtEveryLevel(t *testing.T) {
	s := newScene(t)
	s.Config["logLevel"] = "error"
	s.Section("server")["enableDebugHandler"] = true
	s.run().awaitLog(`"level":"warn"`, "server.enableDebugHandler", "enableDebugHandlers")
	if s.logged(`"level":"info"`) > 0 {
		t.Error("logLevel is ignored")
	}
}

func TestContentTypesAreIgnored(t *testing.T) {
	s := newScene(t)
	for _, key := range []string{"contentType", "acceptContentTypes"} {
		s.Section("gardenClientConnection")[key] = "application/yaml"
	}
	s.run().is(true, readsCloud("$home"))
	if s.proxy.count(func(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "yaml") })+
		s.logged(`"level":"warn"`, "ontentType") > 0 {
		t.Error("a content type is used, or warned of")
	}
}

func TestFlagsBeatTheFile(t *testing.T) {
	s := newScene(t)
	s.Config["unknownRequests"], s.Section("hardening")["mode"] = "allow", "audit"
	s.Args = []string{"--unknown-requests=deny", "--hardening=enforce"}
	s.put(manifest(gardener.Secrets, "$ns", "unreferenced", ""))
	s.run().is(false, question{"$away", "delete", gardener.Secrets, "$ns", "unreferenced"})
	s.answers(http.StatusNotFound, "/webhooks/future", s.creation(safeSecret))
}

func TestKUBECONFIGBeatsTheFile(t *testing.T) {
	s := newScene(t)
	s.Section("gardenClientConnection")["kubeconfig"] = filepath.Join(t.TempDir(), "absent")
	s.Env = []string{"KUBECONFIG=" + s.proxy.kubeconfig}
	s.run().is(true, readsCloud("$home"))
}

func TestVersionAndHelpExitWithZero(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--version": "gardener-admission-controller v",
		"--version=raw": "GitVersion:", "-h": "--config", "--help": "--shutdown-delay"} {
		if output, err := exec.Command(rig.Binary(t), flag).Output(); err != nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v\n%s", flag, err, output)
		}
	}
}

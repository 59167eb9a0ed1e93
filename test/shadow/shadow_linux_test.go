// Package shadow_test runs shadow mode, with our own binary in audit mode as Gardener's controller.
package shadow_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/server/shadow"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const loaded = `"msg":"The garden is loaded"`

func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "gardeners-controller")
	rig.Must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o700))
	return path
}

func newShadow(t *testing.T, kubeconfig, child string) *rig.Server {
	server := rig.NewServer(t, kubeconfig)
	server.Args = []string{"--shadow=" + child, "--hardening=enforce", "--shutdown-delay=0s"}
	return server
}

func childOf(t *testing.T, server *rig.Server) int {
	var found []string
	rig.Eventually(t, "the child has started", func() bool {
		found = regexp.MustCompile(`"pid":(\d+)`).FindStringSubmatch(server.Log(t))
		return found != nil
	})
	pid, err := strconv.Atoi(found[1])
	rig.Must(t, err)
	return pid
}

func hasEnded(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err != nil || strings.Contains(string(status), "(zombie)")
}

func TestShadowMode(t *testing.T) {
	garden := rig.StartGarden(t)
	garden.Put(t, sample.Garden())
	garden.AwaitCaches(t)
	auditing := script(t, "exec "+rig.Binary(t)+` --hardening=audit --shutdown-delay=0s "$@"`)

	t.Run("the child answers, and ends with the parent", func(t *testing.T) {
		server := newShadow(t, garden.Kubeconfig, auditing).Start(t).WaitReady(t)
		rig.Eventually(t, "both are ready", func() bool { return strings.Count(server.Log(t), loaded) == 2 })
		if !server.May(t, "aws-eu", "get", gardener.Secrets, "garden-shop", "aws-credentials") ||
			!server.May(t, "gcp-us", "delete", gardener.Secrets, "garden-shop", "unused") {
			t.Error("the answers are not those of the child")
		}
		for _, result := range []string{"agreed", "hardening"} {
			rig.Eventually(t, "one request counts as "+result, func() bool {
				count, _ := server.Metric(t, telemetry.Prefix+"shadow_comparisons_total", `result="`+result+`"`,
					`endpoint="`+rig.SeedAuthorizer+`"`)
				return count == 1
			})
		}
		var summary shadow.Summary
		_, text := server.Get(server.MetricsURL + "/shadow.json")
		rig.Must(t, json.Unmarshal([]byte(text), &summary))
		if summary.Compared != 2 || summary.Version == "" || summary.GardenerVersion != summary.Version {
			t.Errorf("the summary is %.500s", text)
		}
		child := childOf(t, server)
		rig.Must(t, server.Process.Signal(syscall.SIGTERM))
		if code := server.Wait(t); code != 0 || !hasEnded(child) || !strings.Contains(server.Log(t), `"compared":2`) {
			t.Errorf("exit code %d; or the child lives on, or the summary is lost", code)
		}
	})

	t.Run("the parent ends with the child", func(t *testing.T) {
		server := newShadow(t, garden.Kubeconfig, auditing).Start(t).WaitReady(t)
		rig.Must(t, syscall.Kill(childOf(t, server), syscall.SIGKILL))
		if code := server.Wait(t); code != 128+int(syscall.SIGKILL) {
			t.Errorf("exit code %d", code)
		}
		if code := newShadow(t, garden.Kubeconfig, script(t, "exit 7")).Start(t).Wait(t); code != 7 {
			t.Errorf("exit code %d", code)
		}
		server = newShadow(t, garden.Kubeconfig, filepath.Join(t.TempDir(), "absent")).Start(t)
		if code := server.Wait(t); code != 1 || !strings.Contains(server.Log(t), "which --shadow names") {
			t.Errorf("exit code %d", code)
		}
	})

	t.Run("no client is served before we know the quarantines", func(t *testing.T) {
		_, powerless := garden.AddUser(t, "stranger")
		server := newShadow(t, powerless, script(t, "KUBECONFIG="+garden.Kubeconfig+" exec "+auditing+` "$@"`)).Start(t)
		rig.Eventually(t, "the child is ready", func() bool { return strings.Contains(server.Log(t), loaded) })
		if status, _ := server.Get(server.ProbesURL + "/readyz"); status != http.StatusInternalServerError {
			t.Errorf("/readyz gives %d", status)
		}
		if server.May(t, "aws-eu", "get", gardener.Secrets, "garden-shop", "aws-credentials") {
			t.Error("the answer is that of the child")
		}
	})

	t.Run("the command reads the log in either format", func(t *testing.T) {
		for _, format := range []string{"json", "text"} {
			server := newShadow(t, garden.Kubeconfig, script(t, "exec "+auditing+` "$@" 2>/dev/null`))
			server.Config["logFormat"] = format
			server.Start(t).WaitReady(t).May(t, "aws-eu", "get", gardener.Secrets, "garden-shop", "aws-credentials")
			rig.Eventually(t, "the request is compared", func() bool {
				_, text := server.Get(server.MetricsURL + "/shadow")
				return strings.Contains(text, "1 compared request\n")
			})
			rig.Must(t, server.Process.Signal(syscall.SIGTERM))
			server.Wait(t)
			command := exec.Command(rig.Binary(t), "shadow-summary", "-")
			command.Stdin = strings.NewReader(server.Log(t))
			output, _ := command.CombinedOutput()
			if command.ProcessState.ExitCode() != 2 || !strings.HasPrefix(string(output), "Cannot tell from 1 compared") ||
				strings.Count(server.Log(t), shadow.SummaryMessage) != 2 {
				t.Errorf("%s: %s", format, output)
			}
		}
	})

	t.Run("the child gets the whole configuration, on loopback", func(t *testing.T) {
		received := filepath.Join(t.TempDir(), "config")
		server := newShadow(t, garden.Kubeconfig,
			script(t, `[ "$1" = --version ] && exit; cat "${1#--config=}" >`+received+"; exec sleep 600"))
		server.Config["newerKey"] = 1<<60 + 1
		server.Section("server")["newerListener"] = map[string]any{"port": 1}
		server.Section("server", "metrics")["bindAddress"] = "localhost"
		child := childOf(t, server.Start(t))
		var text []byte
		rig.Eventually(t, "the child has its configuration", func() bool {
			text, _ = os.ReadFile(received)
			return json.Valid(text)
		})
		if got := string(text); strings.Count(got, `"bindAddress":"127.0.0.1"`) != 4 || strings.Count(got, `"port"`) != 4 ||
			!strings.Contains(got, fmt.Sprint(`"newerKey":`, 1<<60+1)) || !strings.Contains(got, garden.Kubeconfig) {
			t.Errorf("got %s", got)
		}
		rig.Eventually(t, "we are ready", func() bool { return strings.Contains(server.Log(t), loaded) })
		for _, probe := range []string{"/readyz", "/healthz"} {
			if status, body := server.Get(server.ProbesURL + probe); status != http.StatusInternalServerError {
				t.Errorf("%s of a child that does not serve: %d %s", probe, status, body)
			}
		}
		rig.Must(t, server.Process.Kill())
		rig.Eventually(t, "the child of a killed parent has ended", func() bool { return hasEnded(child) })
	})
}

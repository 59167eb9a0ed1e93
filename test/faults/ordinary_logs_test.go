package faults_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func TestEveryLineHasTheConfiguredFormat(t *testing.T) {
	for _, c := range []struct{ format, level string }{{"json", "info"}, {"json", "debug"}, {"text", "debug"}} {
		t.Run(c.format+" "+c.level, func(t *testing.T) {
			s := newScene(t)
			s.Config["logFormat"], s.Config["logLevel"], s.Args = c.format, c.level, []string{"--shutdown-delay=0"}
			s.proxy.inject(lists, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
				w.Header().Set("Warning", `299 - "a warning for client-go"`)
				forward.ServeHTTP(w, r)
			})
			s.proxy.inject(about(gardener.Shoots), once(unavailable))
			s.run()
			probe, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "https://"))
			rig.Must(t, err)
			probe.Close()
			s.dial("h2").send([]byte(strings.Repeat("no preface ", 4))).Close()
			s.is(false, question{"$away", "get", gardener.Secrets, "$ns", "one\ntwo"})
			if c.level == "debug" {
				s.awaitLog("debug", "a warning for client-go")
				s.awaitLog("debug", "TLS handshake error")
				s.awaitLog("debug", "error reading preface")
			}
			s.signal(syscall.SIGTERM)
			s.exitsWith(0)

			for _, said := range []string{"gardener-apiserver is down", "Refused", "certificate"} {
				s.awaitLog(said)
			}
			if c.level == "info" && s.logged("net/http") > 0 {
				t.Error("an aborted connection is logged above the level debug")
			}
			for line := range strings.Lines(s.Log(t)) {
				var entry struct{ Ts, Level, Logger, Msg string }
				if fields := strings.Split(line, "\t"); c.format == "text" && len(fields) >= 4 {
					entry.Ts, entry.Level, entry.Logger, entry.Msg = fields[0], fields[1], fields[2], fields[3]
				} else if c.format == "json" && hasAll(line, `"ts":`, `"level":`, `"logger":`, `"msg":`) {
					rig.Must(t, json.Unmarshal([]byte(line), &entry))
				}
				if _, err := time.Parse("2006-01-02T15:04:05.000Z0700", entry.Ts); err != nil ||
					!slices.Contains([]string{"debug", "info", "warn", "error"}, entry.Level) {
					t.Errorf("not in the format: %s", line)
				}
			}
		})
	}
}

func TestRefusalsAreLoggedWithinLimitsAndAllCounted(t *testing.T) {
	s := newScene(t).run()
	const refusals = 1000
	for range refusals {
		s.is(false, readsCloud("$away"))
	}
	s.answers(http.StatusUnprocessableEntity, kubeconfigSecrets, s.creation(unsafeSecret))
	if lines := s.logged("Refused", s.away, "no-path", "cloud"); lines < 50 || lines == refusals {
		t.Errorf("%d lines for %d refusals", lines, refusals)
	}
	if s.logged("Refused", "unsafe-kubeconfig", tenant.Username) != 1 {
		t.Error("a flood of one reason hides another")
	}
	if count, _ := s.Metric(t, prefix+"decisions_total", `reason="no-path"`); count != refusals {
		t.Errorf("%v refusals are counted", count)
	}
}

func TestNoSecretsValueIsRepeated(t *testing.T) {
	const canary = "zebra" // short, because YAML's errors shorten what they quote
	s := newScene(t)
	s.Config["logLevel"], s.Section("server")["enableDebugHandlers"] = "debug", true
	s.limitSize("10")
	s.put(manifest(gardener.Secrets, "$ns", "access", "stringData: {kubeconfig: "+canary+"}"))
	s.run()
	forbidden := []string{canary}
	var bodies [][]byte
	for _, text := range []string{
		canary, "users: " + canary, "users: [{name: u, user: " + canary + "}]", "users: [*" + canary + "]",
		"kind: " + canary + "\napiVersion: " + canary, "a: !!int " + canary,
		kubeconfig("", "tokenFile: "+canary), kubeconfig("", "token: "+canary+", exec: {command: "+canary+"}"),
		kubeconfig("certificate-authority: "+canary, ""),
		kubeconfig("", "client-key-data: "+canary+"!"), "users: [{name: u, user: {token: " + canary + "}}, {name: u}]",
	} {
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		forbidden = append(forbidden, encoded[:len(encoded)-2])
		secret := s.object(kubeconfigSecret(text))
		bodies = append(bodies, marshal(t, rig.AdmissionReview(rig.Gardenlet(s.away), secret, nil)),
			marshal(t, rig.AdmissionReview(tenant, secret, secret)))
	}
	template := string(marshal(t, s.creation(manifest(gardener.Secrets, "$ns", "access", "data: {kubeconfig: VALUE}"))))
	for _, value := range []string{`"` + canary + `!"`, canary, `["` + canary + `"]`, `"` + canary + `\x"`, `"` + canary} {
		bodies = append(bodies, []byte(strings.Replace(template, `"VALUE"`, value, 1)))
	}

	said, refused := map[string]string{}, 0
	paths := []string{rig.SeedAuthorizer, "/webhooks/future"}
	for _, e := range endpoints.Admissions {
		paths = append(paths, e.Path)
	}
	for _, path := range paths {
		for i, body := range bodies {
			answer := s.rawAnswer(path, body)
			said[fmt.Sprintf("the answer of %s to body %d", path, i)] = answer
			refused += strings.Count(answer, `"allowed":false`)
		}
	}
	if refused < 2*len(bodies) {
		t.Errorf("only %d requests were refused", refused)
	}
	_, said["the metrics"] = s.Get(s.MetricsURL + "/metrics")
	_, said["the page"] = s.Get(s.URL + "/debug/resource-dependency-graph")
	said["the log"] = s.Log(t)
	for place, text := range said {
		for _, value := range forbidden {
			if strings.Contains(text, value) {
				t.Errorf("%s holds %s", place, value)
			}
		}
	}
}

func (s *scene) rawAnswer(path string, body []byte) string {
	response, err := s.Client.Post(s.URL+path, "application/json", bytes.NewReader(body))
	rig.Must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	rig.Must(s.t, err)
	return string(text)
}

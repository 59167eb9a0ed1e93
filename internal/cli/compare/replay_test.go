package compare

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/hardening"
)

func logged(seed, verb, uri, decision, reason string, code int) string {
	return fmt.Sprintf(`{"auditID":"ID","stage":"ResponseComplete","verb":%q,"requestURI":%q,`+
		`"responseStatus":{"code":%d},`+
		`"user":{"username":"gardener.cloud:system:seed:%s","groups":["gardener.cloud:system:seeds"]},`+
		`"requestReceivedTimestamp":"2026-01-01T00:00:00Z","annotations":{"authorization.k8s.io/decision":%q,`+
		`"authorization.k8s.io/reason":%q}}`+"\n", verb, uri, code, seed, decision, reason)
}

const (
	secrets = "/api/v1/namespaces/garden-p/secrets/"
	shoots  = "/apis/core.gardener.cloud/v1beta1/shoots"
)

func replayOf(t *testing.T, seed, log string) (*Replay, error) {
	path := filepath.Join(t.TempDir(), "audit.log")
	for i := range strings.Count(log, `"ID"`) {
		log = strings.Replace(log, `"ID"`, fmt.Sprintf(`"%d"`, i), 1)
	}
	if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	garden := originOf(small + "--- {apiVersion: v1, kind: Secret, metadata: {namespace: garden-p, name: unused}}\n")
	set, err := garden.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	only, _ := origin.Asker{Seed: seed}.Identity()
	return replay(t.Context(), garden, set, options{failOn: anyDifference, auditLogs: []string{path}, only: only,
		meter: term.NewProgress(io.Discard)})
}

func TestAReplayKeepsWhatMayHaveChangedApart(t *testing.T) {
	own := logged("a", "get", secrets+"s", "allow", "", 200)
	for line, want := range map[string]string{
		own: "0",
		logged("b", "get", secrets+"s", "forbid", "", 403):                           "0",
		logged("a", "get", "/api/v1/nodes/n", "allow", "RBAC: allowed by x", 200):    "0",
		logged("a", "delete", secrets+"never", "allow", "", 404):                     "0",
		logged("a", "get", "/api/v1/nodes/n", "allow", "", 200):                      "unexplained no-rule, 1",
		logged("a", "patch", secrets+"s/status", "allow", "", 200):                   "unexplained no-rule, 1",
		logged("a", "create", secrets, "forbid", "", 403):                            "unexplained , 1",
		logged("a", "watch", shoots+"?watch=1&labelSelector=%21x", "allow", "", 200): "hardening pinned-selectors, 1",
		logged("a", "delete", secrets+"unused", "allow", "", 200):                    "hardening related-deletes, 1",
		logged("a", "delete", secrets+"gone", "allow", "", 200):                      "changed related-deletes, 0",
		logged("b", "get", secrets+"s", "allow", "", 200):                            "changed , 0",
		logged("a", "get", secrets+"s", "forbid", "", 403):                           "changed , 0",
		"{\"stage\":\n": "2",
	} {
		r, err := replayOf(t, "", own+line+line)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, group := range append(r.Groups, r.MayHaveChanged...) {
			got += group.Sort + " " + group.Name + ", "
			if first := group.Requests[0]; group.Count != 2 || first.Count != 2 || first.Line != 2 {
				t.Errorf("%s: got %+v", line, first)
			}
		}
		if got += fmt.Sprint(r.ExitCode()); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestOnlyRulesThatARequestTouchedCountAsTried(t *testing.T) {
	const pinned = shoots + "?labelSelector=name.seed.gardener.cloud/a%3Dtrue"
	const ownSeed = "/apis/core.gardener.cloud/v1beta1/seeds/a"
	for line, want := range map[string]string{
		logged("a", "patch", ownSeed, "allow", "", 200):          "",
		logged("a", "list", shoots, "forbid", "", 403):           "",
		logged("a", "list", pinned, "allow", "", 200):            "pinned-selectors",
		logged("a", "get", secrets+"s", "allow", "", 200):        "generated-secret, account-secrets",
		logged("a", "patch", secrets+"s", "allow", "", 200):      "read-only-references",
		logged("a", "delete", secrets+"never", "allow", "", 404): "related-deletes",
	} {
		r, err := replayOf(t, "", line)
		if err != nil {
			t.Fatal(err)
		}
		if got := hardening.Join(r.JudgedRules); got != want || len(r.JudgedRules)+len(r.UntouchedRules) != 8 {
			t.Errorf("%s: got %q, and %q untouched", line, got, r.UntouchedRules)
		}
	}
}

func TestAReplayOfNothingIsNoAllClear(t *testing.T) {
	if _, err := replayOf(t, "b", logged("a", "get", secrets+"s", "allow", "", 200)); err == nil ||
		!strings.Contains(err.Error(), "audit policy") {
		t.Errorf("got %v", err)
	}
	undated := strings.Replace(logged("a", "get", secrets+"s", "allow", "", 200), "2026-01-01", "today", 1)
	if _, err := replayOf(t, "", undated); err == nil || !strings.Contains(err.Error(), "Line 1: its requestReceived") {
		t.Errorf("got %v", err)
	}
}

func TestAReplayListsABoundedNumberOfSorts(t *testing.T) {
	var log strings.Builder
	for i := range 2 * mostSorts {
		log.WriteString(logged("a", "get", fmt.Sprint("/api/v1/kind", i, "/name"), "allow", "", 200))
	}
	if r, err := replayOf(t, "a", log.String()); err != nil || r.Groups[0].Count != 2*mostSorts ||
		len(r.Groups[0].Requests) != mostSorts {
		t.Errorf("got %+v, %v", r, err)
	}
}

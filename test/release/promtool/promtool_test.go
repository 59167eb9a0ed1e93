//go:build tools

// Package promtool_test has promtool, which must be on the PATH, check config/monitoring.
package promtool_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/garden-admission/test/release/internal/monitoring"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command("promtool", args...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	promtool(t, "check", "rules", monitoring.Path("alerts.yaml"))
	promtool(t, "test", "rules", monitoring.Path("alerts_test.yaml"))
}

func TestEveryQueryParses(t *testing.T) {
	rules := "groups:\n- name: queries\n  rules:\n"
	for i, query := range monitoring.Queries(t) {
		rules += fmt.Sprintf("  - {record: query%d, expr: %q}\n", i, strings.ReplaceAll(query.Expr, "$__rate_interval", "5m"))
	}
	path := filepath.Join(t.TempDir(), "queries.yaml")
	if err := os.WriteFile(path, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	promtool(t, "check", "rules", path)
}

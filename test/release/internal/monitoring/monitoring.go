// Package monitoring reads config/monitoring for tests.
package monitoring

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"example.com/garden-admission/test/internal/controlplane"
)

// Alert is an alerting rule.
type Alert struct {
	Alert, Expr         string
	Labels, Annotations map[string]string
}

// Query is PromQL, and the text that shows its labels.
type Query struct {
	Expr    string
	Caption string `json:"legendFormat"`
}

// Path gives the path of a file in config/monitoring.
func Path(name string) string {
	return filepath.Join(controlplane.Root(), "config", "monitoring", name)
}

func load(t testing.TB, name string, target any) {
	t.Helper()
	text, err := os.ReadFile(Path(name))
	if err == nil {
		err = yaml.Unmarshal(text, target)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Alerts gives every alert.
func Alerts(t testing.TB) (alerts []Alert) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []Alert } }
	load(t, "alerts.yaml", &file)
	for _, group := range file.Groups {
		alerts = append(alerts, group.Rules...)
	}
	if len(alerts) == 0 {
		t.Fatal("there are no alerts")
	}
	return alerts
}

// Queries gives those of the dashboard and of the alerts.
func Queries(t testing.TB) (queries []Query) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Title, Type string
			Targets     []Query
		}
	}
	load(t, "dashboard.json", &dashboard)
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Fatalf("the panel %q has no query of its own", panel.Title)
		}
		queries = append(queries, panel.Targets...)
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard is empty")
	}
	for _, alert := range Alerts(t) {
		queries = append(queries, Query{alert.Expr, alert.Annotations["summary"] + alert.Annotations["description"]})
	}
	return queries
}

package release_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
	"example.com/garden-admission/test/release/internal/monitoring"
)

// exposed holds the values of each label of each metric.
type exposed map[string]map[string][]string

var (
	sampleLine = regexp.MustCompile(`(?m)^(\w+)(?:\{(.*)\})? `)
	matcher    = regexp.MustCompile(`(\w+)(!?=)"([^"]*)"`)
	// Gardener's ServiceMonitor drops all others.
	keptByGardener = regexp.MustCompile(`^(gardener_admission_controller|rest_client|controller_runtime|go)_`)
)

// scrape adds the target's labels, as Prometheus does.
func scrape(page string) exposed {
	metrics := exposed{"up": {"job": {name}, "instance": nil}}
	for _, line := range sampleLine.FindAllStringSubmatch(page, -1) {
		if !keptByGardener.MatchString(line[1]) {
			continue
		}
		if metrics[line[1]] == nil {
			metrics[line[1]] = map[string][]string{"job": {name}, "instance": nil}
		}
		for _, label := range matcher.FindAllStringSubmatch(line[2], -1) {
			metrics[line[1]][label[1]] = append(metrics[line[1]][label[1]], label[3])
		}
	}
	return metrics
}

var (
	grouping = regexp.MustCompile(`\bby \(([^)]*)\)`)
	legend   = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
	ranges   = regexp.MustCompile(`\[[^\]]*\]|\boffset \w+|\b(unless|sum|min|max|avg)\b`)
	// A word is a function if a parenthesis follows, and else a metric.
	selector = regexp.MustCompile(`\b([a-z_]\w*)(\(|\{[^}]*\})?`)
)

// unknowns lists the metrics, labels and label values in a query and its caption that the server does not expose.
func (e exposed) unknowns(query monitoring.Query) (unknown []string) {
	var labels []string
	for _, list := range slices.Concat(grouping.FindAllStringSubmatch(query.Expr, -1),
		legend.FindAllStringSubmatch(query.Caption, -1)) {
		labels = append(labels, strings.Split(list[1], ", ")...)
	}
	for _, word := range selector.FindAllStringSubmatch(ranges.ReplaceAllString(grouping.ReplaceAllString(query.Expr, ""),
		""), -1) {
		if word[2] == "(" {
			continue
		}
		metric := e[word[1]]
		if metric == nil {
			unknown = append(unknown, word[1])
			continue
		}
		for _, label := range labels {
			if _, has := metric[label]; !has {
				unknown = append(unknown, label)
			}
		}
		for _, m := range matcher.FindAllStringSubmatch(word[2], -1) {
			if !slices.Contains(metric[m[1]], m[3]) {
				unknown = append(unknown, m[0])
			}
		}
	}
	return unknown
}

// busyServer has done each thing that makes a series appear.
func busyServer(t *testing.T) *rig.Server {
	garden := rig.StartGarden(t)
	garden.Put(t, sample.Garden())
	garden.Put(t, rig.YAML(
		"{apiVersion: core.gardener.cloud/v1beta1, kind: BackupBucket, metadata: {name: odd}, spec: {credentialsRef: 7}}"))
	garden.AwaitCaches(t)
	server := rig.NewServer(t, garden.Kubeconfig)
	admission := server.Section("server", "resourceAdmissionConfiguration")
	admission["operationMode"], admission["limits"] = "log", []any{map[string]any{"apiGroups": []string{""},
		"apiVersions": []string{"v1"}, "resources": []string{"secrets"}, "size": "1"}}
	server.Start(t).WaitReady(t)
	server.May(t, "aws-eu", "get", gardener.Secrets, shop, "aws-credentials")
	unsafe := object(
		t, "{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: k}, data: {kubeconfig: "+
			"dXNlcnM6IFt7dXNlcjoge3Rva2VuRmlsZTogeH19XQ==}}", shop)
	for _, path := range []string{"/webhooks/validate-kubeconfig-secrets", "/webhooks/validate-resource-size"} {
		server.Admit(t, path, rig.AdmissionReview(rig.User{Username: "tenant"}, unsafe, nil))
	}
	rig.Eventually(t, "Gardener's version is known", func() bool {
		_, found := server.Metric(t, telemetry.Prefix+"gardener_version_supported")
		return found
	})
	return server
}

func TestMonitoringFitsARunningServer(t *testing.T) {
	server := busyServer(t)
	_, page := server.Get(server.MetricsURL + "/metrics")
	metrics := scrape(page)
	for _, query := range monitoring.Queries(t) {
		if unknown := metrics.unknowns(query); unknown != nil {
			t.Errorf("%s: the server does not expose %q", query.Expr, unknown)
		}
	}

	wrong := monitoring.Query{Expr: `sum by (hook) (rate(` + telemetry.Prefix +
		`decisions_total{verdict!="ok"}[5m])) / process_open_fds`, Caption: "{{ $labels.rule }}"}
	if got := metrics.unknowns(wrong); !slices.Equal(got, []string{"hook", "rule", `verdict!="ok"`, "process_open_fds"}) {
		t.Errorf("of four mistakes, the check finds %q", got)
	}

	manual := string(read(t, controlplane.Root(), "docs", "monitoring.md"))
	for _, metric := range regexp.MustCompile(`# TYPE `+telemetry.Prefix+`(\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "| `"+metric[1]+"` |") {
			t.Errorf("docs/monitoring.md lacks the metric %s", metric[1])
		}
	}
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	manual, tests := string(read(t, controlplane.Root(), "docs", "monitoring.md")),
		string(read(t, monitoring.Path("alerts_test.yaml")))
	for _, alert := range monitoring.Alerts(t) {
		if !strings.Contains(manual, "\n### "+alert.Alert+"\n") ||
			alert.Annotations["runbook"] != "docs/monitoring.md#"+strings.ToLower(alert.Alert) {
			t.Errorf("%s leads to no runbook entry", alert.Alert)
		}
		if !strings.Contains(tests, "alertname: "+alert.Alert+"\n") {
			t.Errorf("no test makes %s fire", alert.Alert)
		}
	}
}

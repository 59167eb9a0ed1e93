package release_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
	matcher    = regexp.MustCompile(`(\w+)(!?=|=~)"([^"]*)"`)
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
	ranges   = regexp.MustCompile(`\[[^\]]*\]|\boffset \w+|\b(unless|and|or|on|sum|min|max|avg)\b`)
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
			for value := range strings.SplitSeq(m[3], "|") {
				if !slices.Contains(metric[m[1]], value) {
					unknown = append(unknown, m[0])
				}
			}
		}
	}
	return unknown
}

// busyServers gives the metrics of a server that has done each thing that makes a series appear, of a guard, and of
// one in shadow mode.
func busyServers(t *testing.T) (page string) {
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
	server.May(t, "aws-eu", "get", &gardener.Resource{Plural: "pods"}, shop, "q")
	server.May(t, "aws-eu", "delete", gardener.Shoots, shop, "s")
	kubeconfig := rig.AccessReview(rig.Gardenlet("aws-eu"), "create", gardener.Shoots, shop, "s")
	kubeconfig.Spec.ResourceAttributes.Subresource = "adminkubeconfig"
	server.Authorize(t, rig.SeedAuthorizer, kubeconfig)
	server.May(t, "gcp-us", "delete", gardener.Secrets, shop, "unused")
	unsafe := object(t, "{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: k}, data: {kubeconfig: %s}}",
		shop, "dXNlcnM6IFt7dXNlcjoge3Rva2VuRmlsZTogeH19XQ==")
	for _, path := range []string{"/webhooks/validate-kubeconfig-secrets", "/webhooks/validate-resource-size"} {
		server.Admit(t, path, rig.AdmissionReview(rig.User{Username: "tenant"}, unsafe, nil))
	}
	for _, late := range []string{"gardener_version_supported", "hardening_findings_by_client_total"} {
		rig.Eventually(t, late+" has a series", func() bool {
			_, found := server.Metric(t, telemetry.Prefix+late)
			return found
		})
	}
	shadow := rig.NewServer(t, garden.Kubeconfig)
	shadow.Args = []string{"--shadow=" + rig.Binary(t)}
	guard := rig.NewServer(t, garden.Kubeconfig) // with this role it cannot register, and reports that
	guard.Args = []string{"guard", "--url=" + guard.URL, "--namespace=garden"}
	guard.Start(t)
	rig.Eventually(t, "the guard reports its registration", func() bool {
		_, found := guard.Metric(t, telemetry.Prefix+"guard_registered")
		return found
	})
	for _, s := range []*rig.Server{server, guard, shadow.Start(t).WaitReady(t)} {
		_, text := s.Get(s.MetricsURL + "/metrics")
		page += text
	}
	return page
}

func TestMonitoringFitsARunningServer(t *testing.T) {
	page := busyServers(t)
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

	if metrics["go_sched_latencies_seconds_count"] == nil {
		t.Error("Go's runtime metrics are missing")
	}

	documented, served := map[string]string{}, map[string]string{}
	manual := string(read(t, controlplane.Root(), "docs", "monitoring.md"))
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|([^|]*)\\|").FindAllStringSubmatch(manual, -1) {
		labels, kind := regexp.MustCompile(`\w+`).FindAllString(row[2], -1), "gauge"
		if strings.HasSuffix(row[1], "_total") {
			kind = "counter"
		} else if strings.HasSuffix(row[1], "_duration_seconds") {
			kind = "histogram"
		}
		documented[row[1]] = fmt.Sprint(kind, slices.Sorted(slices.Values(labels)))
	}
	for _, metric := range regexp.MustCompile(`# TYPE `+telemetry.Prefix+`(\w+) (\w+)`).FindAllStringSubmatch(page, -1) {
		series := metrics[telemetry.Prefix+metric[1]]
		if metric[2] == "histogram" {
			series = metrics[telemetry.Prefix+metric[1]+"_count"]
		}
		served[metric[1]] = fmt.Sprint(metric[2], slices.DeleteFunc(slices.Sorted(maps.Keys(series)),
			func(label string) bool { return label == "job" || label == "instance" }))
	}
	if difference := cmp.Diff(served, documented); difference != "" {
		t.Errorf("the table of metrics in docs/monitoring.md (-served +documented):\n%s", difference)
	}
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	manual, tests := string(read(t, controlplane.Root(), "docs", "monitoring.md")),
		string(read(t, monitoring.Path("alerts_test.yaml")))
	for _, alert := range monitoring.Alerts(t) {
		if !strings.Contains(manual, "\n### "+alert.Alert+"\n") ||
			alert.Annotations["runbook_url"] != "https://docs.example.org/monitoring.md#"+strings.ToLower(alert.Alert) {
			t.Errorf("%s leads to no runbook entry", alert.Alert)
		}
		if alert.Labels["topology"] != "garden" || alert.Annotations["description"] == "" {
			t.Errorf("the Alertmanager route that Gardener documents would drop %s, or show it empty", alert.Alert)
		}
		if !strings.Contains(tests, `alertname="`+alert.Alert+`"`) {
			t.Errorf("no test makes %s fire", alert.Alert)
		}
	}
}

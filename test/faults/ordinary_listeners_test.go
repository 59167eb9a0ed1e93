package faults_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func TestProbesAnswerAsControllerRuntimesDo(t *testing.T) {
	s := newScene(t)
	lift := s.proxy.inject(about(gardener.Shoots), hang)
	s.runUnready()
	compare := func(probe, other string, synced healthz.Checker) {
		t.Helper()
		twin := http.StripPrefix(probe,
			&healthz.Handler{Checks: map[string]healthz.Checker{"informer-sync": synced, other: healthz.Ping}})
		for _, rest := range []string{
			"", "/", "?verbose", "?exclude=informer-sync", "?verbose&exclude=informer-sync&exclude=" + other, "/informer-sync",
			"/" + other, "/absent",
		} {
			want := httptest.NewRecorder()
			twin.ServeHTTP(want, httptest.NewRequest(http.MethodGet, probe+rest, nil))
			wantBody := strings.ReplaceAll(want.Body.String(), "reason withheld", "shoots.core.gardener.cloud: still loading")
			if code, body := s.Get(s.ProbesURL + probe + rest); code != want.Code || body != wantBody {
				t.Errorf("%s: got %d %q, want %d %q", probe+rest, code, body, want.Code, wantBody)
			}
		}
	}
	s.awaitCause("failed: shoots.core.gardener.cloud: still loading\n")
	compare("/healthz", "ping", healthz.Ping)
	compare("/readyz", "webhook-server", func(*http.Request) error {
		return fmt.Errorf("%s: still loading", gardener.Shoots)
	})
	lift()
	s.WaitReady(t)
	compare("/readyz", "webhook-server", healthz.Ping)
}

func TestEachListenerServesOnlyItsOwnPaths(t *testing.T) {
	s := newScene(t)
	s.Section("debugging")["enableContentionProfiling"] = true // alone, it does nothing
	s.run()
	for url, paths := range map[string]string{
		s.URL: "/ /metrics /healthz /readyz /webhooks /webhooks/auth/other /debug/pprof/ " +
			"/debug/resource-dependency-graph /debug/resource-dependency-graph-shoot",
		s.ProbesURL:  "/ /metrics /debug/pprof/ " + rig.SeedAuthorizer,
		s.MetricsURL: "/ /healthz /debug/pprof /debug/pprof/ /debug/pprof/heap " + rig.SeedAuthorizer,
	} {
		for path := range strings.FieldsSeq(paths) {
			if code, _ := s.Get(url + path); code != http.StatusNotFound {
				t.Errorf("%s%s answers %d", url, path, code)
			}
		}
	}
	for version, accepted := range map[uint16]bool{tls.VersionTLS11: false, tls.VersionTLS12: true,
		tls.VersionTLS13: true} {
		config := s.tlsConfig()
		config.MinVersion, config.MaxVersion = version, version
		connection, err := tls.Dial("tcp", strings.TrimPrefix(s.URL, "https://"), config)
		if err == nil {
			connection.Close()
		}
		if (err == nil) != accepted {
			t.Errorf("%s: %v", tls.VersionName(version), err)
		}
	}
}

func TestProfilesAreOnTheMetricsPort(t *testing.T) {
	for _, contention := range []bool{false, true} {
		t.Run(fmt.Sprint("contention=", contention), func(t *testing.T) {
			s := newScene(t)
			s.Config["debugging"] = map[string]any{"enableProfiling": true, "enableContentionProfiling": contention}
			s.run().Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			for path, want := range map[string]int{"": 302, "/": 200, "/heap": 200, "/symbol": 200, "/profile?seconds=1": 200,
				"/trace?seconds=0.1": 200, "/cmdline": 404} {
				if code, _ := s.Get(s.MetricsURL + "/debug/pprof" + path); code != want {
					t.Errorf("/debug/pprof%s answers %d, want %d", path, code, want)
				}
			}
			if _, profile := s.Get(s.MetricsURL + "/debug/pprof/block?debug=1"); strings.Contains(profile,
				" @ 0x") != contention {
				t.Errorf("the block profile is %.300s", profile)
			}
		})
	}
}

func TestGraphPagesKeepTextAsText(t *testing.T) {
	s := newScene(t)
	s.Section("server")["enableDebugHandlers"] = true
	s.put(shoot("web", "$home", `exposureClassName: "<i>$id-slanted</i>"`))
	s.run()
	for query, shown := range map[string]string{"?kind=ExposureClass": s.id + "-slanted",
		"?name=%22%3E%3Ci%3Easked": "asked", "-shoot": "<html"} {
		if code, page := s.Get(s.URL + "/debug/resource-dependency-graph" + query); code != http.StatusOK ||
			!strings.Contains(page, shown) || strings.Contains(page, "<i>"+shown) {
			t.Errorf("%s answers %d, lacks %s or lets markup pass", query, code, shown)
		}
	}
}

func TestMetricsHaveTheNamesAndLabelsOfGardenersDashboards(t *testing.T) {
	s := newScene(t)
	s.limitSize("1Ki")
	s.run().enforcesSize()
	s.garden.Delete(t, gardener.CredentialsBindings, s.ns, "cloud")
	s.becomes(false, readsCloud("$home"))
	_, page := s.Get(s.MetricsURL + "/metrics")
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	rig.Must(t, err)
	for name, want := range map[string]string{
		prefix + "rejected_resources_total":                          "COUNTER kind namespace operation reason",
		prefix + "seed_authorizer_graph_update_duration_seconds":     "HISTOGRAM kind operation",
		prefix + "seed_authorizer_graph_path_check_duration_seconds": "HISTOGRAM fromKind toKind",
		prefix + "decisions_total":                                   "COUNTER reason verdict webhook",
		prefix + "unknown_requests_total":                            "COUNTER",
		prefix + "garden_staleness_seconds":                          "GAUGE kind",
		prefix + "certificate_expiry_timestamp_seconds":              "GAUGE",
		"controller_runtime_webhook_requests_total":                  "COUNTER code webhook",
		"controller_runtime_webhook_requests_in_flight":              "GAUGE webhook",
		"controller_runtime_webhook_latency_seconds":                 "HISTOGRAM webhook",
		"controller_runtime_webhook_panics_total":                    "COUNTER",
		"rest_client_requests_total":                                 "COUNTER code host method",
		"go_goroutines":                                              "GAUGE",
		"process_cpu_seconds_total":                                  "COUNTER",
	} {
		if families[name] == nil {
			t.Errorf("%s is absent", name)
			continue
		}
		series, got := families[name].GetMetric()[0], families[name].GetType().String()
		for _, label := range series.GetLabel() {
			got += " " + label.GetName()
		}
		if got != want {
			t.Errorf("%s is a %s, want %s", name, got, want)
		}
		if strings.Contains(name, "_graph_") {
			var bounds []string
			for _, bucket := range series.GetHistogram().GetBucket() {
				bounds = append(bounds, fmt.Sprint(bucket.GetUpperBound()))
			}
			if !slices.Equal(bounds,
				strings.Fields("0.0001 0.0002 0.0004 0.0008 0.0016 0.0032 0.0064 0.0128 0.0256 0.0512 0.1024 0.2048 +Inf")) {
				t.Errorf("%s has the buckets %v", name, bounds)
			}
		}
	}
	for _, series := range []string{
		`rejected_resources_total{kind="ConfigMap",namespace="$ns",operation="CREATE",reason="Size Exceeded"} 1`,
		`update_duration_seconds_count{kind="Shoot",operation="CreateOrUpdate"}`,
		`update_duration_seconds_count{kind="CredentialsBinding",operation="Delete"}`,
		`path_check_duration_seconds_count{fromKind="Secret",toKind="Seed"}`, `webhook_requests_total{code="200",webhook="` +
			resourceSize + `"} 2`,
	} {
		if !strings.Contains(page, s.expand(series)) {
			t.Errorf("the metrics lack %s", series)
		}
	}
}

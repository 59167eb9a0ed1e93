package images

import (
	"strings"
	"testing"

	"example.com/garden-admission/internal/install/input"
)

func TestResolve(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	overrides := Overrides{
		{Name: Pause, Repository: "mirror.example.com:5000/pause"},
		{Name: Istiod, Tag: digest},
		{Name: Watchdog, Repository: "w", Tag: "any"},
		{Name: Watchdog, Repository: "w", Tag: "target", TargetVersion: ">= 1.33"},
		{Name: Watchdog, Repository: "w", Tag: "both", RuntimeVersion: "1.34.x", TargetVersion: ">= 1.33"},
		{Name: KubeStateMetrics, Repository: "k", TargetVersion: "< 1.34"},
	}
	for _, test := range []struct{ name, kubernetes, want string }{
		{IstioProxy, "1.34", "gcr.io/istio-release/proxyv2:1.29.6-distroless"},
		{Pause, "1.34", "mirror.example.com:5000/pause:3.10"},
		{Istiod, "1.34", "gcr.io/istio-release/pilot@" + digest},
		{Watchdog, "1.32.9", "w:any"},
		{Watchdog, "v1.33.0-gke.1200", "w:target"},
		{Watchdog, "v1.34.3+k3s1", "w:both"},
		{KubeStateMetrics, "1.33", "k:v2.20.0"},
		{KubeStateMetrics, "1.34", `no entry for image "kube-state-metrics" admits Kubernetes 1.34.0`},
		{APIServer, "1.34", `image "gardener-apiserver" has no tag`},
	} {
		got, err := overrides.Resolve(test.name, "", input.Version(test.kubernetes))
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s on %s: got %s, want %s", test.name, test.kubernetes, got, test.want)
		}
	}
}

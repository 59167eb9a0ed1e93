package endpoints

import (
	"context"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/pkg/admission"
)

// unknownWebhook stands for every unknown path in metrics.
const unknownWebhook = "(unknown)"

var unknownRequests = telemetry.Metrics.NewCounter(prometheus.CounterOpts{
	Name: telemetry.Prefix + "unknown_requests_total",
	Help: "Admission requests that only a newer Gardener sends, and that there is no rule for.",
})

// unknownRequest answers what only a newer Gardener's registration sends.
func (s *Set) unknownRequest(path string, request *admission.Request, refusalCode int32) admission.Verdict {
	isAllowed := s.Settings().UnknownRequests == config.AllowUnknown
	unknownRequests.Inc()
	s.log.Info("unknown", "No rule for a request; Gardener may be newer than this release", func() []any {
		return []any{"path", path, "resource", request.Resource.Resource, "group", request.Resource.Group,
			"operation", string(request.Operation), "allowed", isAllowed}
	})
	_, isClient := gardener.AnyClient(request.User, request.Groups)
	if !isAllowed && (isClient || !isOnSettings(request)) {
		return admission.Deny(refusalCode, rule.Unlisted, "gardener-admission-controller has no rule for this request, "+
			"and may be older than Gardener. To allow such requests unchecked, an administrator can set "+
			"\"unknownRequests: allow\" under the key config.yaml of the ConfigMap "+gardener.SettingsConfigMap.String())
	}
	verdict := admission.Allow(rule.UnknownRequest)
	verdict.Warnings = []string{"gardener-admission-controller has no rule for this request and allowed it unchecked; " +
		"it may be older than Gardener"}
	return verdict
}

func isOnSettings(r *admission.Request) bool {
	return gardener.ByPlural(r.Resource.Group, r.Resource.Resource) == gardener.ConfigMaps &&
		gardener.Key{Namespace: r.Namespace, Name: r.Name} == gardener.SettingsConfigMap
}

// serveUnknownPath answers 404, except to an AdmissionReview.
func (s *Set) serveUnknownPath(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || strings.HasPrefix(r.URL.Path, "/webhooks/auth/") {
		http.NotFound(w, r)
		return
	}
	gate := &gatedWriter{ResponseWriter: w}
	admission.Handler{
		Rule: func(ctx context.Context, request *admission.Request) admission.Verdict {
			verdict := s.unknownRequest(r.URL.Path, request, http.StatusNotFound)
			if !verdict.Allowed {
				return verdict
			}
			byPolicy := s.Admit(ctx, ClientWrites, request)
			if byPolicy.Allowed {
				byPolicy.Reason, byPolicy.Warnings = verdict.Reason, append(verdict.Warnings, byPolicy.Warnings...)
			}
			return byPolicy
		},
		Observe: func(request *admission.Request, verdict admission.Verdict) {
			gate.open = request != nil
			s.observeAdmission(unknownWebhook, request, verdict)
		},
	}.ServeHTTP(gate, r)
	if !gate.open {
		http.NotFound(w, r)
	}
}

// gatedWriter drops the body unless it is open.
type gatedWriter struct {
	http.ResponseWriter
	open bool
}

func (w *gatedWriter) Write(body []byte) (int, error) {
	if !w.open {
		return len(body), nil
	}
	return w.ResponseWriter.Write(body)
}

package endpoints

import (
	"context"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/pkg/admission"
)

var decisions = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
	Name: telemetry.Prefix + "decisions_total",
	Help: "Answers given, by webhook path, verdict and reason code.",
}, []string{"webhook", "verdict", "reason"})

// Handler serves every endpoint, and the pages at their paths, each with controller-runtime's webhook metrics.
func (s *Set) Handler(pages map[string]http.Handler) *http.ServeMux {
	server := webhook.NewServer(webhook.Options{})
	for _, e := range Admissions {
		server.Register(e.Path, s.AdmissionHandler(e))
	}
	for _, e := range Authorizations {
		server.Register(e.Path, s.AuthorizationHandler(e))
	}
	for path, page := range pages {
		server.Register(path, page)
	}
	mux := server.WebhookMux()
	mux.HandleFunc("/webhooks/", s.serveUnknownPath)
	mux.Handle("/webhooks", http.NotFoundHandler()) // or the mux would redirect it
	return mux
}

// PolicyHandler serves the write policy alone.
func (s *Set) PolicyHandler() *http.ServeMux {
	server := webhook.NewServer(webhook.Options{})
	server.Register(ClientWrites.Path, s.AdmissionHandler(ClientWrites))
	return server.WebhookMux()
}

func (s *Set) AdmissionHandler(e *Admission) http.Handler {
	return admission.Handler{
		Rule:    func(ctx context.Context, r *admission.Request) admission.Verdict { return s.Admit(ctx, e, r) },
		Observe: func(r *admission.Request, verdict admission.Verdict) { s.observeAdmission(e.Path, r, verdict) },
	}
}

func (s *Set) AuthorizationHandler(e *Authorization) http.Handler {
	return authorization.Handler{
		Authorize: func(ctx context.Context, r *authorization.Request) authorization.Decision {
			return s.Authorize(ctx, e.Authorizer, r).Decision
		},
		Observe: func(r *authorization.Request, d authorization.Decision) { s.observeAuthorization(e.Path, r, d) },
	}
}

func (s *Set) observeAdmission(path string, request *admission.Request, verdict admission.Verdict) {
	if request != nil && IsHypothetical(request) {
		return
	}
	outcome, event := "denied", "Refused"
	if verdict.Allowed {
		outcome, event = "allowed", "Over a limit, and allowed in log mode"
	}
	decisions.WithLabelValues(path, outcome, verdict.Reason).Inc()
	if verdict.Allowed && verdict.Reason != rule.LogMode {
		return
	}
	s.log.Info(verdict.Reason, event, func() []any {
		user, described := "", ""
		if request != nil {
			user, described = request.User, request.String()
		}
		return logFields(path, user, described, verdict.Reason, verdict.Message+strings.Join(verdict.Warnings, "; "),
			verdict.Detail)
	})
}

func (s *Set) observeAuthorization(path string, request *authorization.Request, decision authorization.Decision) {
	if request != nil && request.Hypothetical {
		return
	}
	decisions.WithLabelValues(path, string(decision.Outcome), decision.Reason).Inc()
	if decision.Outcome == authorization.Allowed {
		return
	}
	s.log.Info(decision.Reason, "Refused", func() []any {
		user, described := "", ""
		if request != nil {
			user, described = request.User, request.String()
		}
		return logFields(path, user, described, decision.Reason, decision.Message, decision.Detail)
	})
}

func logFields(path, user, request, reason, message, detail string) []any {
	fields := []any{"webhook", path, "user", user, "request", request, "reason", reason, "message", message}
	if detail != "" {
		fields = append(fields, "detail", detail)
	}
	return fields
}

package shadow

import (
	"bytes"
	"io"
	"maps"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/garden-admission/internal/endpoints"
)

const (
	// What comparisons may hold at once. Past it, a request is passed on without one.
	mostComparisons = 512
	mostWaiting     = 128
	mostBytes       = 32 << 20
	// largestRequest is what both servers refuse.
	largestRequest = 7 << 20
)

// route is our endpoint for a path. An unknown path has one of each protocol, since it may speak either.
type route struct {
	label         string
	admission     *endpoints.Admission
	authorization *endpoints.Authorization
}

// exchange is a request, and the child's reply once answered is closed.
type exchange struct {
	route
	request  *http.Request
	body     []byte
	reply    reply
	answered chan struct{}
}

// Handler serves every path, with controller-runtime's webhook metrics for those that we know.
func (s *Shadow) Handler() *http.ServeMux {
	server := webhook.NewServer(webhook.Options{})
	for _, e := range endpoints.Admissions {
		server.Register(e.Path, s.serve(route{label: e.Path, admission: e}))
	}
	for _, e := range endpoints.Authorizations {
		server.Register(e.Path, s.serve(route{label: e.Path, authorization: e}))
	}
	server.WebhookMux().Handle("/", s.serve(route{unknownEndpoint, endpoints.ClientWrites, endpoints.Authorizations[0]}))
	return server.WebhookMux()
}

func (s *Shadow) serve(to route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(io.LimitReader(r.Body, largestRequest))
		isWhole := err == nil && len(body) < largestRequest
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body)) // the next reader meets the same error
		x := &exchange{route: to, request: r, body: body, answered: make(chan struct{})}
		if handler := s.ownHandler(x); handler != nil {
			s.tally.uncompared(to.label, own, "")
			handler.ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodPost {
			if why := s.startComparison(x, isWhole); why != "" {
				s.tally.uncompared(to.label, skipped, why)
			}
		}
		var source io.Reader = r.Body
		if isWhole {
			source = bytes.NewReader(body) // which the transport can send again
		}
		x.reply = s.child.ask(r.Context(), r, source)
		if x.reply.status == http.StatusOK {
			s.unanswered.Store(0)
		} else if r.Method == http.MethodPost && to.label != unknownEndpoint {
			s.unanswered.Add(1)
			s.inOutage.Do(s.logSummary)
		}
		close(x.answered)
		if x.reply.err != nil && r.Context().Err() == nil {
			s.limited.Info("child", "Gardener's controller did not answer", func() []any {
				return []any{"path", r.URL.Path, "error", x.reply.err.Error()}
			})
		}
		maps.Copy(w.Header(), x.reply.header)
		w.WriteHeader(x.reply.status)
		_, _ = w.Write(x.reply.body) // a caller that has gone needs no answer
	}
}

// startComparison does not wait for the child's reply, since an allowed request changes what our rules read.
func (s *Shadow) startComparison(x *exchange, isWhole bool) (whyNot string) {
	size := max(int64(len(x.body)), mostBytes/mostComparisons)
	switch {
	case len(x.body) == largestRequest:
		return tooLarge
	case !isWhole || x.request.Header.Get("Content-Type") != "application/json":
		return notAReview
	case !s.room.TryAcquire(size):
		return busy
	}
	go func() {
		defer s.room.Release(size)
		s.compare(x)
	}()
	return ""
}

package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	admissionmetrics "sigs.k8s.io/controller-runtime/pkg/webhook/admission/metrics"
)

const (
	// BodyTimeout is the longest that a request may take to arrive; kube-apiserver never waits longer.
	BodyTimeout     = 30 * time.Second
	decisionTimeout = 10 * time.Second
)

// RequestContext ends just before the timeout that kube-apiserver puts into the query, so that it still hears the
// cause. Call it once, when the request arrives: waits with deadlines of their own would add up.
func RequestContext(r *http.Request) (context.Context, context.CancelFunc) {
	longest := decisionTimeout
	for parameter := range strings.SplitSeq(r.URL.RawQuery, "&") {
		if text, found := strings.CutPrefix(parameter, "timeout="); found {
			if timeout, err := time.ParseDuration(text); err == nil && timeout > 0 {
				longest = min(longest, timeout)
			}
		}
	}
	return context.WithTimeout(r.Context(), longest-longest/20)
}

// DescribePanic counts a recovered panic and describes it for the log.
// A value that is no runtime error may quote a Secret, so only its type is given.
func DescribePanic(value any) string {
	admissionmetrics.WebhookPanics.WithLabelValues().Inc()
	cause := fmt.Sprintf("a %T", value)
	if err, isRuntime := value.(runtime.Error); isRuntime {
		cause = err.Error()
	}
	_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
	return "panic: " + cause + "\npanic(" + stack
}

// WriteJSON answers with status 200.
func WriteJSON(w http.ResponseWriter, review any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // reviews always encode, and a caller that has gone needs no answer
}

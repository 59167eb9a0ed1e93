package judge

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/telemetry"
)

// One write reaches an authorizer and several webhooks within sameWrite, and nothing in a review ties those calls
// together.
const (
	sameWrite    = 10 * time.Second
	recentWrites = 1000
)

// records logs and counts rulings.
type records struct {
	log *telemetry.Log

	mu sync.Mutex
	// recent holds, for a user, a rule and an object, how often each endpoint has seen that.
	recent *cache.LRUExpireCache
}

func newRecords(log *telemetry.Log) *records {
	return &records{log: log, recent: cache.NewLRUExpireCache(recentWrites)}
}

func (r *records) add(ruling Ruling, mode hardening.Mode, request Request) {
	rule := string(ruling.Rule)
	switch {
	case r == nil || ruling.Messages == nil && ruling.Err == nil:
	case ruling.Messages == nil:
		skippedAudits.WithLabelValues(rule).Inc()
		r.log.Info("skipped", "A hardening rule in audit mode could not be decided", func() []any {
			return []any{"rule", rule, "user", request.User, "request", request.Text, "error", ruling.Err.Error()}
		})
	case r.isNew(rule, request):
		findings.WithLabelValues(string(mode), rule).Inc()
		findingsByClient.WithLabelValues(clientLabel(request), rule).Inc()
		if mode == hardening.Audit { // a refusal has its own log line
			r.log.Info(rule, "Hardening finding", func() []any {
				return []any{"rule", rule, "mode", string(mode), "user", request.User, "request", request.Text,
					"message", strings.Join(ruling.Messages, "\n")}
			})
		}
	}
}

// isNew is false if another endpoint has recorded the same finding. There were as many writes as the endpoint that saw
// most of them has seen.
func (r *records) isNew(rule string, request Request) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [...]string{rule, telemetry.Clip(request.User, 512), telemetry.Clip(request.Target, 512)}
	seen := map[string]int{}
	if earlier, found := r.recent.Get(key); found {
		seen = earlier.(map[string]int)
	}
	writes := slices.Max(slices.AppendSeq([]int{0}, maps.Values(seen)))
	seen[request.Endpoint]++
	r.recent.Add(key, seen, sameWrite)
	return seen[request.Endpoint] > writes
}

func clientLabel(request Request) string {
	switch client, isClient := gardener.AnyClient(request.User, request.Groups); {
	case !isClient:
		return "(none)"
	case client.Kind == gardener.Seeds:
		return seedLabels.Value(client.String())
	default:
		return shootLabels.Value(client.String())
	}
}

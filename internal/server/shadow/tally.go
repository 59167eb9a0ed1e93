package shadow

import (
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/telemetry"
)

// The results that are no difference.
const (
	agreed  = "agreed"
	skipped = "skipped"
)

var results = []string{
	agreed, difference.Hardening, difference.Correction, difference.Lag, difference.Unexplained, skipped,
}

const (
	unknownEndpoint = "(unknown)"
	// mostEntries bounds each table whose keys come from requests. What has no room is counted under other.
	mostEntries = 2000
	longestKey  = 120
	other       = "(other)"
	// anyVerb stands for every verb on a subresource, of which few have a meaning there.
	anyVerb = "any"
)

var comparisons = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
	Name: telemetry.Prefix + "shadow_comparisons_total",
	Help: "Requests in shadow mode, by how our answer compared with that of Gardener's controller.",
}, []string{"endpoint", "result"})

// Permission is a sort of request. Client is a role, and is empty for an admission endpoint.
type Permission struct {
	Client   string `json:"client,omitempty"`
	Verb     string `json:"verb"`
	Resource string `json:"resource"`
}

func (p Permission) String() string {
	return strings.TrimSpace(p.Client + " " + p.Verb + " " + p.Resource)
}

func resourceName(group, resource, subresource string) string {
	return strings.TrimSuffix(schema.GroupResource{Group: group, Resource: resource}.String()+"/"+subresource, "/")
}

type usageKey struct {
	endpoint string
	Permission
}

// tally is what the summary is made from.
type tally struct {
	since time.Time

	mu      sync.Mutex
	results map[string]map[string]int // by endpoint
	skipped map[string]int
	// usage starts with the permissions that we have a rule for.
	usage       map[usageKey]*Usage
	differences map[DifferenceKind]*Difference
}

func newTally(cfg *config.Config) *tally {
	t := &tally{since: time.Now(), results: map[string]map[string]int{}, skipped: map[string]int{},
		usage: map[usageKey]*Usage{}, differences: map[DifferenceKind]*Difference{}}
	t.expect(unknownEndpoint)
	for _, e := range endpoints.Admissions {
		var permissions []Permission
		for _, r := range e.OriginalRules(cfg) {
			for _, operation := range r.Operations {
				for _, group := range r.APIGroups {
					for _, resource := range r.Resources {
						plural, subresource, _ := strings.Cut(resource, "/")
						if name := resourceName(group, plural, subresource); !strings.Contains(name, "*") {
							permissions = append(permissions, Permission{Verb: string(operation), Resource: name})
						}
					}
				}
			}
		}
		t.expect(e.Path, permissions...)
	}
	for _, e := range endpoints.Authorizations {
		var permissions []Permission
		for _, grant := range difference.Grants(e.Authorizer) {
			name := resourceName(grant.Resource.Group, grant.Resource.Plural, grant.Subresource)
			permissions = append(permissions, Permission{string(grant.Role), grant.Verb, name})
		}
		t.expect(e.Path, permissions...)
	}
	return t
}

func (t *tally) expect(endpoint string, permissions ...Permission) {
	t.results[endpoint] = map[string]int{}
	for _, result := range results {
		comparisons.WithLabelValues(endpoint, result) // an alert needs the series to start at 0
		t.results[endpoint][result] = 0
	}
	for _, p := range permissions {
		t.use(endpoint, p).known = true
	}
}

func (t *tally) use(endpoint string, p Permission) *Usage {
	if p.Client != "" && strings.Contains(p.Resource, "/") {
		p.Verb = anyVerb
	}
	if t.usage[usageKey{endpoint, p}] == nil && len(t.usage) >= mostEntries {
		p = Permission{Verb: other, Resource: other}
	}
	key := usageKey{endpoint, p}
	if t.usage[key] == nil {
		t.usage[key] = &Usage{Permission: p}
	}
	return t.usage[key]
}

func (t *tally) skip(endpoint, why string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.skipped[why]++
	t.add(endpoint, skipped)
}

func (t *tally) add(endpoint, result string) {
	t.results[endpoint][result]++
	comparisons.WithLabelValues(endpoint, result).Inc()
}

func (t *tally) count(endpoint, path string, p Permission, o outcome) {
	p.Verb, p.Resource = telemetry.Clip(p.Verb, longestKey), telemetry.Clip(p.Resource, longestKey)
	t.mu.Lock()
	defer t.mu.Unlock()
	usage := t.use(endpoint, p)
	if usage.Compared++; o.theirs.allowed() {
		usage.Allowed++
	}
	if o.cause.Sort == "" {
		t.add(endpoint, agreed)
		return
	}
	t.add(endpoint, o.cause.Sort)
	kind := DifferenceKind{o.cause, telemetry.Clip(path, longestKey), p, o.theirs.String(), o.ours.String(), o.ours.reason}
	if t.differences[kind] == nil && len(t.differences) >= mostEntries {
		kind = DifferenceKind{Cause: o.cause, Endpoint: endpoint, Permission: Permission{Verb: other, Resource: other}}
	}
	now := time.Now().UTC().Truncate(time.Second)
	if t.differences[kind] == nil {
		t.differences[kind] = &Difference{DifferenceKind: kind, First: now}
	}
	t.differences[kind].Count++
	t.differences[kind].Last = now
}

package shadow

import (
	"cmp"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/telemetry"
)

// The results that are no difference.
const (
	agreed  = "agreed"
	own     = "own"
	skipped = "skipped"
)

var results = []string{
	agreed, difference.Hardening, difference.Correction, difference.Lag, difference.Unexplained, own, skipped,
}

const (
	unknownEndpoint = "(unknown)"
	// mostEntries bounds the permissions, and the differences, that requests can add. Further ones count as other.
	mostEntries = 2000
	longestKey  = 120
	other       = "(other)"
)

var comparisons = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
	Name: telemetry.Prefix + "shadow_comparisons_total",
	Help: "Requests in shadow mode, by how our answer compared with that of Gardener's controller.",
}, []string{"endpoint", "result"})

// counted is the permission under which p is counted. A client's verbs on a subresource count as one, since few of
// them have a meaning there.
func (p Permission) counted() Permission {
	if p.Client != "" && strings.Contains(p.Resource, "/") {
		p.Verb = "any"
	}
	return Permission{p.Client, telemetry.Clip(p.Verb, longestKey), telemetry.Clip(p.Resource, longestKey)}
}

// tally is the summary of this process. Its NeverExercised lists everything that we have a rule for, and only a
// snapshot leaves out what has been exercised.
type tally struct {
	mu sync.Mutex
	Summary
	permissions int
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// unexercised lists everything that we have a rule for, and counts nothing.
func unexercised(cfg *config.Config) Counts {
	all := sum()
	all.endpoint(unknownEndpoint)
	for _, a := range endpoints.Admissions {
		e := all.endpoint(a.Path)
		for _, r := range a.OriginalRules(cfg) {
			for _, operation := range r.Operations {
				for _, group := range r.APIGroups {
					for _, resource := range r.Resources {
						plural, subresource, _ := strings.Cut(resource, "/")
						if name := gardener.ResourceName(group, plural, subresource); !strings.Contains(name, "*") {
							e.NeverExercised = append(e.NeverExercised, Permission{Verb: string(operation), Resource: name})
						}
					}
				}
			}
		}
	}
	for _, a := range endpoints.Authorizations {
		e := all.endpoint(a.Path)
		for _, p := range difference.Permissions(a.Authorizer) {
			name := gardener.ResourceName(p.Resource.Group, p.Resource.Plural, p.Subresource)
			e.NeverExercised = append(e.NeverExercised, Permission{string(p.Role), p.Verb, name}.counted())
		}
	}
	return all
}

func newTally(cfg *config.Config) *tally {
	host, _ := os.Hostname() // it only tells replicas apart
	process := Process{Host: host, ID: rand.Text(), Since: now(), Version: telemetry.Version()}
	t := &tally{Summary: Summary{process, unexercised(cfg)}}
	for _, e := range t.Endpoints {
		for _, result := range results {
			t.add(e.Endpoint, result, 0) // an alert needs the series to start at 0
		}
	}
	return t
}

func (t *tally) snapshot() *Summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Until = now()
	return &Summary{t.Process, sum(&t.Summary)}
}

func (t *tally) add(endpoint, result string, count int) {
	t.Results[result] += count
	t.endpoint(endpoint).Results[result] += count
	comparisons.WithLabelValues(endpoint, result).Add(float64(count))
}

func (t *tally) uncompared(endpoint, result, whySkipped string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.add(endpoint, result, 1); result == skipped {
		t.Skipped[whySkipped]++
	}
}

func (t *tally) count(endpoint, path string, p Permission, o outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Compared++
	t.add(endpoint, cmp.Or(o.cause.Sort, agreed), 1)
	e, usage, overflow := t.endpoint(endpoint), Usage{p.counted(), 1, 0}, Permission{Verb: other, Resource: other}
	if o.theirs.allowed() {
		usage.Allowed = 1
	}
	d := Difference{o.cause, telemetry.Clip(path, longestKey), usage.Permission, o.theirs.String(), o.ours.String(),
		o.ours.reason, 1, now(), now()}
	if t.permissions >= mostEntries {
		usage.Permission = overflow
	}
	before := len(e.Permissions)
	e.addUsage(usage)
	t.permissions += len(e.Permissions) - before
	if len(t.Differences) >= mostEntries {
		d = Difference{Cause: o.cause, Endpoint: endpoint, Permission: overflow, Count: 1, First: d.First, Last: d.Last}
	}
	if o.cause.Sort != "" {
		t.addDifference(d)
	}
}

package shadow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/difference"
)

// Summary is what one process has compared. It names no user and no object; the log does.
type Summary struct {
	Process
	Counts
}

// Process is one run of a pod's container.
type Process struct {
	Host string `json:"host"`
	// ID tells apart processes that start on one host in the same second.
	ID              string    `json:"id"`
	Since           time.Time `json:"since"`
	Until           time.Time `json:"until"`
	Version         string    `json:"version"`
	GardenerVersion string    `json:"gardenerVersion"`
	Compared        int       `json:"compared"`
	// Pending counts mismatches that are still being asked again, and are in no other number yet.
	Pending int `json:"pending"`
	// Unanswered counts the requests that the child has failed since it last answered one.
	Unanswered int `json:"unanswered"`
}

// Counts can be added up over processes. Its lists are sorted.
type Counts struct {
	// Results counts requests by the metric's result, and Skipped those that were not compared by why not.
	Results     map[string]int `json:"results"`
	Skipped     map[string]int `json:"skipped"`
	Differences []Difference   `json:"differences"`
	Endpoints   []Endpoint     `json:"endpoints"`
}

// Endpoint is the requests to one path.
type Endpoint struct {
	Endpoint    string         `json:"endpoint"`
	Results     map[string]int `json:"results"`
	Permissions []Usage        `json:"permissions"`
	// NeverExercised are those that we have a rule for, and of which Gardener's controller allowed no compared request.
	NeverExercised []Permission `json:"neverExercised"`
}

// Permission is a sort of request. Client is a role, and is empty for an admission endpoint.
type Permission struct {
	Client   string `json:"client,omitempty"`
	Verb     string `json:"verb"`
	Resource string `json:"resource"`
}

func (p Permission) compare(q Permission) int {
	return cmp.Or(cmp.Compare(p.Client, q.Client), cmp.Compare(p.Resource, q.Resource), cmp.Compare(p.Verb, q.Verb))
}

// Usage counts the compared requests of a sort, and those of them that Gardener's controller allowed.
type Usage struct {
	Permission
	Compared int `json:"compared"`
	Allowed  int `json:"allowed"`
}

// Difference counts the requests that have all of its other fields in common.
type Difference struct {
	difference.Cause
	Endpoint string `json:"endpoint"`
	Permission
	Gardener string    `json:"gardener"`
	Ours     string    `json:"ours"`
	Reason   string    `json:"reason"`
	Count    int       `json:"count"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
}

func compareDifferences(a, b Difference) int {
	return cmp.Or(difference.Compare(a.Cause, b.Cause), cmp.Compare(a.Endpoint, b.Endpoint), a.compare(b.Permission),
		cmp.Compare(a.Gardener, b.Gardener), cmp.Compare(a.Ours, b.Ours), cmp.Compare(a.Reason, b.Reason))
}

// entry finds an item in a sorted list, or else inserts it. The pointer is valid until the next insertion.
func entry[T any](list *[]T, item T, compare func(a, b T) int) *T {
	i, found := slices.BinarySearchFunc(*list, item, compare)
	if !found {
		*list = slices.Insert(*list, i, item)
	}
	return &(*list)[i]
}

func (c *Counts) endpoint(path string) *Endpoint {
	return entry(&c.Endpoints, Endpoint{path, map[string]int{}, []Usage{}, []Permission{}},
		func(a, b Endpoint) int { return strings.Compare(a.Endpoint, b.Endpoint) })
}

func (e *Endpoint) addUsage(more Usage) {
	usage := entry(&e.Permissions, Usage{Permission: more.Permission},
		func(a, b Usage) int { return a.compare(b.Permission) })
	usage.Compared += more.Compared
	usage.Allowed += more.Allowed
}

func (c *Counts) addDifference(more Difference) {
	count := more.Count
	more.Count = 0
	d := entry(&c.Differences, more, compareDifferences)
	times := []time.Time{d.First, d.Last, more.First, more.Last}
	d.First, d.Last = slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	d.Count += count
}

// sum shares no memory with its arguments. A permission that one of them has exercised counts as exercised.
func sum(summaries ...*Summary) Counts {
	total := Counts{Results: map[string]int{}, Skipped: map[string]int{}, Differences: []Difference{}}
	for _, s := range summaries {
		addCounts(total.Results, s.Results)
		addCounts(total.Skipped, s.Skipped)
		for _, d := range s.Differences {
			total.addDifference(d)
		}
		for _, more := range s.Endpoints {
			e := total.endpoint(more.Endpoint)
			addCounts(e.Results, more.Results)
			for _, usage := range more.Permissions {
				e.addUsage(usage)
			}
			e.NeverExercised = append(e.NeverExercised, more.NeverExercised...)
			slices.SortFunc(e.NeverExercised, Permission.compare)
			e.NeverExercised = slices.DeleteFunc(slices.Compact(e.NeverExercised), func(p Permission) bool {
				return slices.ContainsFunc(e.Permissions, func(u Usage) bool { return u.Permission == p && u.Allowed > 0 })
			})
		}
	}
	return total
}

func addCounts(total, more map[string]int) {
	for key, count := range more {
		total[key] += count
	}
}

package shadow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/internal/words"
)

// Summary is what one process has compared. It names no user and no object; the log does.
type Summary struct {
	Host            string    `json:"host"`
	Since           time.Time `json:"since"`
	Until           time.Time `json:"until"`
	Version         string    `json:"version"`
	GardenerVersion string    `json:"gardenerVersion"`
	Compared        int       `json:"compared"`
	// Pending counts mismatches that are still being asked again, and are in no other number yet.
	Pending int `json:"pending"`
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

// Usage counts the compared requests of a sort, and those of them that Gardener's controller allowed.
type Usage struct {
	Permission
	Compared int `json:"compared"`
	Allowed  int `json:"allowed"`
	known    bool
}

// DifferenceKind is what the differences that are counted together have in common.
type DifferenceKind struct {
	difference.Cause
	Endpoint string `json:"endpoint"`
	Permission
	Gardener string `json:"gardener"`
	Ours     string `json:"ours"`
	Reason   string `json:"reason"`
}

// Difference counts those of one kind.
type Difference struct {
	DifferenceKind
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// Summary says what has been compared so far.
func (s *Shadow) Summary() *Summary {
	summary := s.tally.summary()
	summary.Host, _ = os.Hostname() // it only tells replicas apart
	summary.Version, summary.GardenerVersion = telemetry.Version(), s.child.version
	summary.Pending = int(s.waiting.Load())
	return summary
}

func (t *tally) summary() *Summary {
	t.mu.Lock()
	summary := &Summary{
		Since: t.since.UTC().Truncate(time.Second), Until: time.Now().UTC().Truncate(time.Second),
		Results: map[string]int{}, Skipped: maps.Clone(t.skipped), Differences: []Difference{},
	}
	byPath := map[string]*Endpoint{}
	for path, counts := range t.results {
		byPath[path] = &Endpoint{path, maps.Clone(counts), []Usage{}, []Permission{}}
		for result, count := range counts {
			summary.Results[result] += count
		}
	}
	for key, usage := range t.usage {
		e := byPath[key.endpoint]
		if summary.Compared += usage.Compared; usage.Compared > 0 {
			e.Permissions = append(e.Permissions, *usage)
		}
		if usage.known && usage.Allowed == 0 {
			e.NeverExercised = append(e.NeverExercised, usage.Permission)
		}
	}
	for _, d := range t.differences {
		summary.Differences = append(summary.Differences, *d)
	}
	t.mu.Unlock()

	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		e := byPath[path]
		slices.SortFunc(e.Permissions, func(a, b Usage) int { return a.compare(b.Permission) })
		slices.SortFunc(e.NeverExercised, Permission.compare)
		summary.Endpoints = append(summary.Endpoints, *e)
	}
	slices.SortFunc(summary.Differences, func(a, b Difference) int {
		return cmp.Or(difference.Compare(a.Cause, b.Cause), strings.Compare(a.Endpoint, b.Endpoint), a.compare(b.Permission),
			strings.Compare(a.Gardener+a.Reason, b.Gardener+b.Reason))
	})
	return summary
}

func (p Permission) compare(q Permission) int {
	return slices.Compare([]string{p.Client, p.Resource, p.Verb}, []string{q.Client, q.Resource, q.Verb})
}

// HandleSummary serves the summary as text at /shadow, and as JSON at /shadow.json.
func (s *Shadow) HandleSummary(mux *http.ServeMux) {
	mux.HandleFunc("GET /shadow", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		s.Summary().writeText(w)
	})
	mux.HandleFunc("GET /shadow.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(s.Summary()) // a caller that has gone needs no answer
	})
}

func (s *Summary) writeText(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	row := func(cells ...any) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = words.Printable(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(texts, "\t"))
	}
	counts := func(name string, byResult map[string]int) {
		cells := []any{name}
		for _, result := range results {
			cells = append(cells, byResult[result])
		}
		row(cells...)
	}
	if s.Compared == 0 {
		row("Nothing has been compared yet")
	} else {
		row(fmt.Sprintf("%s in %s", words.Counted(s.Results[difference.Unexplained], "unexplained difference"),
			words.Counted(s.Compared, "compared request")))
	}
	if s.Pending > 0 {
		row(fmt.Sprintf("Mismatches that are still being asked again: %d", s.Pending))
	}
	row(fmt.Sprintf("On %s, from %s to %s", s.Host, s.Since.Format(time.RFC3339), s.Until.Format(time.RFC3339)))
	row(fmt.Sprintf("Our version is %s, and that of Gardener's controller %s", s.Version, s.GardenerVersion))
	for _, why := range slices.Sorted(maps.Keys(s.Skipped)) {
		row(fmt.Sprintf("Skipped as %s: %d", why, s.Skipped[why]))
	}
	fmt.Fprintln(table, "\nENDPOINT\t"+strings.ToUpper(strings.Join(results, "\t")))
	for _, e := range s.Endpoints {
		counts(e.Endpoint, e.Results)
	}
	counts("all", s.Results)

	for i, d := range s.Differences {
		if i == 0 || d.Cause != s.Differences[i-1].Cause {
			fmt.Fprintf(table, "\nDifferences: %s\n%s\n", strings.TrimSpace(d.Sort+" "+d.Name), d.Description)
			row("COUNT", "LAST", "ENDPOINT", "REQUEST", "GARDENER", "OURS")
		}
		row(d.Count, d.Last.Format(time.RFC3339), d.Endpoint, d.Permission, d.Gardener, d.Ours+" ("+d.Reason+")")
	}
	for _, e := range s.Endpoints {
		if len(e.Permissions) > 0 {
			fmt.Fprintf(table, "\nCompared at %s\nREQUEST\tCOMPARED\tALLOWED\n", e.Endpoint)
		}
		for _, usage := range e.Permissions {
			row(usage.Permission, usage.Compared, usage.Allowed)
		}
	}
	for _, e := range s.Endpoints {
		if len(e.NeverExercised) > 0 {
			fmt.Fprintf(table, "\nNever exercised at %s\n", e.Endpoint)
		}
		var verbs []string
		for i, p := range e.NeverExercised {
			verbs = append(verbs, p.Verb)
			if rest := e.NeverExercised[i+1:]; len(rest) == 0 || rest[0].Client != p.Client || rest[0].Resource != p.Resource {
				row(strings.TrimSpace(p.Client+" "+p.Resource), strings.Join(verbs, ", "))
				verbs = nil
			}
		}
	}
}

package shadow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/words"
)

const (
	// EnoughRequests is how many must have been compared for a pass, by default.
	EnoughRequests = 1000
	mostRows       = 10
)

// Report says whether some processes' summaries show that shadow mode can be left.
type Report struct {
	// Verdict is pass, fail or cannot-tell. Doubts are what stands against a pass, besides unexplained differences.
	Verdict   string    `json:"verdict"`
	Doubts    []string  `json:"doubts"`
	Processes []Process `json:"processes"`
	Compared  int       `json:"compared"`
	Counts
}

// NewReport takes one summary for each process.
func NewReport(summaries []*Summary, enoughRequests int) *Report {
	known := &Summary{Counts: unexercised(&config.Config{})}
	r := &Report{Verdict: "pass", Doubts: []string{}, Counts: sum(append([]*Summary{known}, summaries...)...)}
	doubtIf := func(holds bool, format string, values ...any) {
		if holds {
			r.Verdict, r.Doubts = "cannot-tell", append(r.Doubts, fmt.Sprintf(format, values...))
		}
	}
	versions := map[[2]string]bool{}
	for _, s := range summaries {
		r.Processes, r.Compared = append(r.Processes, s.Process), r.Compared+s.Compared
		versions[[2]string{s.Version, s.GardenerVersion}] = true
		doubtIf(s.Unanswered > 0, "On %s, Gardener's controller failed the last %s.", s.Host,
			words.Counted(s.Unanswered, "request"))
		doubtIf(s.Pending > 0, "On %s, mismatches were still being asked again. Take a later summary.", s.Host)
	}
	doubtIf(len(versions) > 1, "The versions differ. Give only the summaries of those that you mean to run.")
	doubtIf(r.Compared < enoughRequests, "Too little traffic: a pass needs %d compared requests.", enoughRequests)
	var authorized, admitted bool
	for _, e := range r.Endpoints {
		for _, usage := range e.Permissions {
			authorized = authorized || usage.Allowed > 0 && usage.Client != ""
			admitted = admitted || usage.Allowed > 0 && usage.Client == ""
		}
	}
	doubtIf(!authorized || !admitted, "A pass needs allowed requests both at an authorizer and at an admission webhook.")
	missed := r.Results[skipped] - r.Skipped[hypothetical] - r.Skipped[overtaken]
	doubtIf(missed > r.Compared/100, "Over 1%% of the requests could not be compared.")
	if r.Results[difference.Unexplained] > 0 {
		r.Verdict = "fail"
	}
	return r
}

// Text is the report for a person. The permissions that were never exercised are only counted, unless it is told to
// list them.
func (r *Report) Text(listsNeverExercised bool) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...any) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = words.Printable(fmt.Sprint(cell))
		}
		fmt.Fprintln(columns, strings.Join(texts, "\t"))
	}
	compared := words.Counted(r.Compared, "compared request")
	row(map[string]string{
		"pass": "Pass: no unexplained difference in " + compared, "cannot-tell": "Cannot tell from " + compared,
		"fail": "Fail: " + words.Counted(r.Results[difference.Unexplained], "unexplained difference") + " in " + compared,
	}[r.Verdict])
	for _, doubt := range words.Abridge(r.Doubts, mostRows) {
		row("  " + doubt)
	}
	fmt.Fprintln(columns, "\nPOD\tFROM\tTO\tVERSION\tGARDENER\tCOMPARED")
	for _, p := range r.Processes {
		row(p.Host, p.Since.Format(time.RFC3339), p.Until.Format(time.RFC3339), p.Version, p.GardenerVersion, p.Compared)
	}
	fmt.Fprintln(columns, "\nENDPOINT\t"+strings.ToUpper(strings.Join(results, "\t")))
	neverExercised := 0
	for _, e := range append(slices.Clip(r.Endpoints), Endpoint{Endpoint: "all", Results: r.Results}) {
		cells, requests := []any{e.Endpoint}, 0
		for _, result := range results {
			cells, requests = append(cells, e.Results[result]), requests+e.Results[result]
		}
		if neverExercised += len(e.NeverExercised); requests > 0 || e.Endpoint == "all" {
			row(cells...)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(r.Skipped)) {
		row(fmt.Sprintf("Skipped as %s: %d", why, r.Skipped[why]))
	}
	causes, byCause := words.GroupBy(r.Differences, func(d Difference) string { return d.Sort + " " + d.Name })
	for _, cause := range causes {
		row()
		row(strings.TrimSpace(cause) + ": " + byCause[cause][0].Description)
		row("COUNT", "LAST", "ENDPOINT", "REQUEST", "GARDENER", "OURS")
		for i, d := range byCause[cause] {
			if i == mostRows {
				row(fmt.Sprintf("and %d more, which the JSON lists", len(byCause[cause])-i))
				break
			}
			row(d.Count, d.Last.Format(time.RFC3339), d.Endpoint, strings.TrimSpace(d.Client+" "+d.Verb+" "+d.Resource),
				d.Gardener, d.Ours+" ("+d.Reason+")")
		}
	}
	fmt.Fprintf(columns, "\nNever exercised: %s, which shadow-summary --never-exercised lists\n",
		words.Counted(neverExercised, "permission"))
	if listsNeverExercised {
		for _, e := range r.Endpoints {
			titles, groups := words.GroupBy(e.NeverExercised, func(p Permission) string { return p.Client + " " + p.Resource })
			for _, title := range titles {
				var verbs []string
				for _, p := range groups[title] {
					verbs = append(verbs, p.Verb)
				}
				row(e.Endpoint, strings.TrimSpace(title), strings.Join(verbs, ", "))
			}
		}
	}
	columns.Flush()
	return text.String()
}

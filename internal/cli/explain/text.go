package explain

import (
	"slices"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

type report struct{ *query.Explanation }

func (e report) ExitCode() int {
	if e.Allowed {
		return 0
	}
	return 1
}

func (e report) WriteText(p *term.Page) {
	tone, verdict := term.Green, e.Headline()
	if !e.Allowed {
		tone = term.Red
	} else if e.Admission != nil && (e.Admission.Reason == query.DependsOnObject || e.Admission.Reason == query.NotFound) {
		tone = term.Yellow
	}
	facts := [][]string{{"Rule:", e.Rule}, {"Reason:", e.Reason + words.OrElse(e.Message, ": ", "")}}
	if q := e.Question; q.Verb == "" {
		p.Lead(tone, verdict, " by %s", e.Admission.Endpoint)
	} else {
		p.Lead(tone, verdict, ": %s", q.Action)
		facts = slices.Insert(facts, 0, []string{"User:", q.Identity.String()})
	}
	p.Caveats(e.Sentences()...)
	if e.Finding != nil && e.Allowed {
		facts = append(facts, []string{"Finding:", e.Finding.Rule + " (" + e.Finding.Mode + "): " + e.Finding.Message})
	}
	if a := e.Admission; a != nil && a.Allowed {
		facts = append(facts, []string{"Admission:", a.Reason + " (" + a.Endpoint + ")" + words.OrElse(a.Message, ": ", "")})
	} else if a != nil && e.Authorizer != "" {
		facts = append(facts, []string{"Admission:", "refused by " + a.Endpoint})
	}
	p.Table(facts)
	if len(e.Path) > 0 {
		p.Heading("Path")
		writePath(p, e.Path)
	} else if e.Reason == authorizer.PathFound {
		p.Heading("No path is needed: %s is the client's own", query.Describe(e.Object))
	}
	for _, end := range e.Ends {
		p.Heading("The path ends at %s%s", query.Describe(end.At), end.Cause(e.Client))
		writePath(p, end.Path)
	}
	if e.MoreEnds > 0 {
		p.Heading("Not shown: %s", words.Counted(e.MoreEnds, "further end"))
	}
	if !e.Allowed && e.Object != (graph.Vertex{}) || len(e.Seeds)+len(e.Shoots) > 0 {
		p.Line("")
		p.Lead(term.Bold, "Seeds that may:", " %s", words.OrElse(words.Some(e.Seeds), "", "none"))
		if e.Authorizer == authorizer.Shoot.Name {
			p.Lead(term.Bold, "Shoots that may:", " %s", words.OrElse(words.Some(e.Shoots), "", "none"))
		}
	}
	if len(e.Hints) > 0 {
		p.Heading("Next")
	}
	for _, hint := range e.Hints {
		p.Line("  %s", hint)
	}
}

func writePath(p *term.Page, path []graph.Hop) {
	if len(path) == 0 {
		return
	}
	p.Line("  %s", query.Describe(path[0].From))
	var rows [][]string
	for _, hop := range path {
		rows = append(rows, []string{"-> " + query.Describe(hop.To), query.DescribeHop(hop)})
	}
	p.Table(rows)
}

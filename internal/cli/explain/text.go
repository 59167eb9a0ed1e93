package explain

import (
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

type report struct{ *query.Explanation }

// ExitCode implements Report.
func (e report) ExitCode() int {
	if e.Allowed {
		return 0
	}
	return 1
}

func (e report) WriteText(p *term.Page) {
	q := e.Question
	if e.Allowed {
		p.Lead(term.Green, "Allowed", ": %s", q.Action)
	} else {
		p.Lead(term.Red, "Refused", ": %s", q.Action)
	}
	facts := [][]string{{"User:", q.Identity.String()}, {"Rule:", e.Rule},
		{"Reason:", e.Reason + words.OrElse(e.Message, ": ", "")}}
	if e.Finding != nil && e.Allowed {
		facts = append(facts, []string{"Finding:", e.Finding.Rule + " (" + e.Finding.Mode + "): " + e.Finding.Message})
	}
	p.Table(facts)
	if len(e.Path) > 0 {
		p.Heading("Path")
		writePath(p, e.Path)
	} else if e.Reason == authorizer.PathFound {
		p.Heading("No path is needed: %s is the client's own", query.Describe(e.Object))
	}
	for _, end := range e.Ends {
		p.Heading("%s", title(end, e.Client))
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
	if len(e.Hints)+len(e.MissingKinds) > 0 {
		p.Heading("Next")
		if len(e.MissingKinds) > 0 {
			p.Line("  %s", query.MissingNote(e.MissingKinds))
		}
		for _, hint := range e.Hints {
			p.Line("  %s", hint)
		}
	}
	p.Notes(e.Note)
}

func title(end query.End, client graph.Vertex) string {
	switch end.Why {
	case query.OtherClient:
		return "The path ends at " + query.Describe(end.At) + ", not at " + query.Describe(client)
	case query.WindowClosed:
		return "The path ends at " + query.Describe(end.At) + ": the bootstrap window is closed"
	}
	return "The path ends at " + query.Describe(end.At) + ": no edge leads on from it"
}

func writePath(p *term.Page, path []query.Hop) {
	if len(path) == 0 {
		return
	}
	p.Line("  %s", query.Describe(path[0].From))
	var rows [][]string
	for _, hop := range path {
		rows = append(rows, []string{"-> " + query.Describe(hop.To), hop.Cause()})
	}
	p.Table(rows)
}

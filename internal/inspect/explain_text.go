package inspect

import (
	"strings"
	"time"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/pkg/graph"
)

// mostNames bounds a list within a sentence.
const mostNames = 10

// ExitCode implements Report.
func (e *Explanation) ExitCode() int {
	if e.Allowed {
		return 0
	}
	return 1
}

func (e *Explanation) write(p *page) {
	q := e.Question
	if e.Allowed {
		p.lead(green, "Allowed", ": %s", q.Action)
	} else {
		p.lead(red, "Refused", ": %s", q.Action)
	}
	facts := [][]string{{"User:", q.Identity.String()}, {"Rule:", e.Rule},
		{"Reason:", e.Reason + orElse(e.Message, ": ", "")}}
	if e.Finding != nil && e.Allowed {
		facts = append(facts, []string{"Finding:", e.Finding.Rule + " (" + e.Finding.Mode + "): " + e.Finding.Message})
	}
	p.table(facts)
	if len(e.Path) > 0 {
		p.heading("Chain")
		writeChain(p, e.Path)
	} else if e.Reason == authorizer.PathFound {
		p.heading("No chain is needed: %s is the client's own", describe(e.Object))
	}
	for _, end := range e.Ends {
		p.heading("%s", end.title(e.Client))
		writeChain(p, end.Path)
	}
	if e.MoreEnds > 0 {
		p.heading("Not shown: %s", counted(e.MoreEnds, "further end"))
	}
	if !e.Allowed && e.Object != (graph.Vertex{}) || len(e.Seeds)+len(e.Shoots) > 0 {
		p.line("")
		p.lead(bold, "Seeds that may:", " %s", orElse(strings.Join(abridge(e.Seeds, mostNames), ", "), "", "none"))
		if e.Authorizer == authorizer.Shoot.Name {
			p.lead(bold, "Shoots that may:", " %s", orElse(strings.Join(abridge(e.Shoots, mostNames), ", "), "", "none"))
		}
	}
	if len(e.Hints)+len(e.Lacking) > 0 {
		p.heading("Next")
		if len(e.Lacking) > 0 {
			p.line("  %s", LackNote(e.Lacking))
		}
		for _, hint := range e.Hints {
			p.line("  %s", hint)
		}
	}
	p.notes(e.Note)
}

func (end End) title(client graph.Vertex) string {
	switch end.Why {
	case OtherClient:
		return "The chain ends at " + describe(end.At) + ", not at " + describe(client)
	case WindowClosed:
		return "The chain ends at " + describe(end.At) + ": the bootstrap window is closed"
	}
	return "The chain ends at " + describe(end.At) + ": nothing links it further"
}

func writeChain(p *page, path []Hop) {
	if len(path) == 0 {
		return
	}
	p.line("  %s", describe(path[0].From))
	var rows [][]string
	for _, hop := range path {
		rows = append(rows, []string{"-> " + describe(hop.To), hop.cause()})
	}
	p.table(rows)
}

// cause words what states a link.
func (h Hop) cause() string {
	text := h.Field + " of " + describe(h.StatedBy)
	if h.Field == "always" {
		text = "holds for every " + h.StatedBy.Kind
	}
	if !h.OpensAfter.IsZero() {
		text += ", after " + h.OpensAfter.UTC().Format(time.RFC3339)
	}
	return text + orElse(h.Guard, ", distrusted by the hardening rule ", "")
}

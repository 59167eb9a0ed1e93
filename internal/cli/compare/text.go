package compare

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/words"
)

// The most differences that are shown for one cause.
const (
	mostExplained   = 3
	mostUnexplained = 20
)

func (c *Comparison) WriteText(p *term.Page) {
	c.writeHeadline(p, words.Counted(c.Asked-c.ByRBAC, "answer"))
	p.Line("  Asked %d; left out %d that RBAC allowed; %d agreed%s", c.Asked, c.ByRBAC, c.Agreed,
		words.IfAny(c.Settled, ", %d of them when asked again"))
	p.Line("  Asked as: %s", strings.Join(c.Coverage.Clients, ", "))
	p.Line("  About %s on %d resources and subresources%s", words.Counted(len(c.Coverage.Verbs), "verb"),
		len(c.Coverage.Resources), words.IfAny(len(c.Coverage.WithoutRule), ", of which we have no rule for %d"))
	c.writeDetails(p, c.Groups)
	p.Heading("Not compared")
	for _, gap := range c.Coverage.Gaps {
		p.Line("  %s", gap)
	}
	if len(c.Hints) > 0 {
		p.Notes(c.Hints...)
	}
}

// ExitCode implements term.Report. A line that could not be read may have held a difference.
func (r *Replay) ExitCode() int {
	if r.Record.ExitCode() == 0 && (r.HasBadLines() || r.lostDecisions > 0) {
		return 2
	}
	return r.Record.ExitCode()
}

func (r *Replay) WriteText(p *term.Page) {
	among := words.Counted(r.Replayed, "replayed request")
	if len(r.Caveats) > 0 {
		among += " of a partial log"
	}
	uncertain, _ := total(r.MayHaveChanged)
	r.writeHeadline(p, among+words.IfAny(uncertain, ", apart from %d for which the garden may have changed"))
	p.Caveats(r.Caveats...)
	p.Line("  %d agreed; left out %d that RBAC allowed%s", r.Agreed, r.ByRBAC,
		words.IfAny(r.Undecided, " and %d that no authorizer decided"))
	for _, line := range r.Describe() {
		p.Line("  %s", line)
	}
	groups := slices.Concat(r.Groups, r.MayHaveChanged)
	r.writeDetails(p, groups)
	silent := slices.DeleteFunc(slices.Clone(r.JudgedRules), func(rule hardening.Rule) bool {
		return r.Findings[rule] > 0 || slices.ContainsFunc(groups, func(g *CauseGroup) bool {
			return g.Name == string(rule)
		})
	})
	p.Notes(
		words.OrElse(hardening.Join(silent), "As the garden is now, these rules object to no request in the log: ", ""),
		words.OrElse(hardening.Join(r.UntouchedRules), "No logged request touched these rules, so they were not tried: ", ""),
		"These rules judge objects, which a log lacks, so only audit mode can try them: "+hardening.Join(r.UnjudgedRules))
}

func total(groups []*CauseGroup) (differences, unexplained int) {
	for _, group := range groups {
		if differences += group.Count; group.Sort == difference.Unexplained {
			unexplained += group.Count
		}
	}
	return differences, unexplained
}

func (r *Record) writeHeadline(p *term.Page, among string) {
	switch differences, unexplained := total(r.Groups); {
	case differences == 0:
		p.Lead(term.Green, "No differences", " in %s", among)
	case unexplained == 0:
		p.Lead(term.Yellow, words.Counted(differences, "difference"), ", none unexplained, in %s", among)
	default:
		p.Lead(term.Red, words.Counted(differences, "difference"), ", %d unexplained, in %s", unexplained, among)
	}
}

func writeGroup(p *term.Page, group *CauseGroup) {
	title := map[string]string{
		difference.Correction: "Correction " + group.Name, difference.Hardening: "Hardening rule " + group.Name,
		difference.Unexplained: "Unexplained" + words.OrElse(group.Name, ", ", ""),
		changed:                "The garden may have changed" + words.OrElse(group.Name, ", ", ""),
	}[group.Sort]
	p.Heading("%s: %d", title, group.Count)
	p.Line("  %s", group.Description)
	examples, shown := group.Requests, mostExplained
	for _, d := range group.Differences {
		examples = append(examples, &Requests{Difference: d})
	}
	if group.Sort == difference.Unexplained {
		shown = mostUnexplained
	}
	for _, d := range examples[:min(len(examples), shown)] {
		more := ""
		if d.Path != "" {
			more = fmt.Sprintf(" (%d of this sort; first in %s:%d)", d.Count, d.Path, d.Line)
		}
		who := "only the garden allows"
		switch {
		case d.Ours.Allowed && d.Garden.Allowed:
			who = "both allow"
		case d.Ours.Allowed:
			who = "only we allow"
		case !d.Garden.Allowed:
			who = "neither allows"
		}
		p.Line("  %-22s %s%s", who, d.Question, more)
		if group.Sort == difference.Unexplained {
			p.Line("    ours: %s; the garden's: %s", d.Ours.Reason, words.OrElse(d.Garden.Reason, "", "no reason given"))
		}
	}
	if shown < len(examples) {
		p.Line("  and %d more, which -o json lists", len(examples)-shown)
	}
}

func (r *Record) writeDetails(p *term.Page, groups []*CauseGroup) {
	p.Line("  At %s%s, with our version %s", r.Time.Format(time.RFC3339), words.OrElse(r.Server, ", on ", ""),
		r.OurVersion)
	switch v := r.Version; {
	case v.Error != "":
		p.Line("  Gardener's version is not known (%s); supported: %s", v.Error, v.Range)
	case v.Gardener == "":
		p.Line("  The garden publishes no Gardener version; supported: %s", v.Range)
	case v.Supported:
		p.Line("  Gardener %s is supported (%s)", v.Gardener, v.Range)
	default:
		p.Line("  Gardener %s is NOT supported: only %s are, so the comparison fails", v.Gardener, v.Range)
	}
	for _, group := range groups {
		writeGroup(p, group)
	}
}

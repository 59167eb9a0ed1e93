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

// ExitCode implements term.Report.
func (c *Comparison) ExitCode() int {
	if c.Version.fails() || slices.ContainsFunc(c.Groups, func(g CauseGroup) bool { return c.options.fails(g.Cause) }) {
		return 1
	}
	return 0
}

// WriteText implements term.Report.
func (c *Comparison) WriteText(p *term.Page) {
	compared, unexplained := c.Asked-c.ByRBAC, 0
	for _, group := range c.Groups {
		if group.Sort == difference.Unexplained {
			unexplained += len(group.Differences)
		}
	}
	headline(p, compared-c.Agreed, unexplained, words.Counted(compared, "answer"))
	p.Line("  Asked %d; left out %d that RBAC allowed; %d agreed%s", c.Asked, c.ByRBAC, c.Agreed,
		words.IfAny(c.Settled, ", %d of them when asked again"))
	p.Line("  Asked as: %s", strings.Join(c.Coverage.Clients, ", "))
	p.Line("  About %s on %d resources and subresources%s", words.Counted(len(c.Coverage.Verbs), "verb"),
		len(c.Coverage.Resources), words.IfAny(len(c.Coverage.WithoutRule), ", of which we have no rule for %d"))
	c.write(p)
	for _, group := range c.Groups {
		writeGroup(p, group.Cause, len(group.Differences), len(group.Differences), func(i int) (Difference, string) {
			return group.Differences[i], ""
		})
	}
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
	switch {
	case r.Version.fails(), slices.ContainsFunc(r.Groups, func(g *RequestGroup) bool { return r.options.fails(g.Cause) }):
		return 1
	case r.HasBadLines() || r.lostDecisions > 0:
		return 2
	}
	return 0
}

// WriteText implements term.Report.
func (r *Replay) WriteText(p *term.Page) {
	differences, unexplained, uncertain := 0, 0, 0
	for _, group := range r.Groups {
		if differences += group.Count; group.Sort == difference.Unexplained {
			unexplained += group.Count
		}
	}
	for _, group := range r.MayHaveChanged {
		uncertain += group.Count
	}
	headline(p, differences, unexplained, words.Counted(r.Replayed, "replayed request")+
		words.IfAny(uncertain, ", apart from %d for which the garden may have changed"))
	p.Caveats(r.Caveats...)
	p.Line("  %d agreed; left out %d that RBAC allowed%s", r.Agreed, r.ByRBAC,
		words.IfAny(r.Undecided, " and %d that no authorizer decided"))
	for _, line := range r.Describe() {
		p.Line("  %s", line)
	}
	r.write(p)
	groups := slices.Concat(r.Groups, r.MayHaveChanged)
	for _, group := range groups {
		writeGroup(p, group.Cause, group.Count, len(group.Requests), func(i int) (Difference, string) {
			sort := group.Requests[i]
			return sort.Difference, fmt.Sprintf(" (%d of this sort; first in %s:%d)", sort.Count, sort.Path, sort.Line)
		})
	}
	silent := slices.DeleteFunc(slices.Clone(r.JudgedRules), func(rule hardening.Rule) bool {
		return r.Findings[rule] > 0 || slices.ContainsFunc(groups, func(g *RequestGroup) bool {
			return g.Name == string(rule)
		})
	})
	p.Notes(words.OrElse(joined(silent), "As the garden is now, these rules object to no request in the log: ", ""),
		words.OrElse(joined(r.UntouchedRules), "No logged request touched these rules, so they were not tried: ", ""),
		"These rules judge objects, which a log lacks, so only audit mode can try them: "+joined(r.UnjudgedRules))
}

func joined(rules []hardening.Rule) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(rules), "[]"), " ", ", ")
}

func headline(p *term.Page, differences, unexplained int, among string) {
	switch {
	case differences == 0:
		p.Lead(term.Green, "No differences", " in %s", among)
	case unexplained == 0:
		p.Lead(term.Yellow, words.Counted(differences, "difference"), ", none unexplained, in %s", among)
	default:
		p.Lead(term.Red, words.Counted(differences, "difference"), ", %d unexplained, in %s", unexplained, among)
	}
}

func writeGroup(p *term.Page, cause difference.Cause, count, listed int, example func(int) (Difference, string)) {
	title := map[string]string{
		difference.Correction: "Correction " + cause.Name, difference.Hardening: "Hardening rule " + cause.Name,
		difference.Unexplained: "Unexplained" + words.OrElse(cause.Name, ", ", ""),
		changed:                "The garden may have changed" + words.OrElse(cause.Name, ", ", ""),
	}[cause.Sort]
	p.Heading("%s: %d", title, count)
	p.Line("  %s", cause.Description)
	shown := min(listed, mostExplained)
	if cause.Sort == difference.Unexplained {
		shown = min(listed, mostUnexplained)
	}
	for i := range shown {
		d, more := example(i)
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
		if cause.Sort == difference.Unexplained {
			p.Line("    ours: %s; the garden's: %s", d.Ours.Reason, words.OrElse(d.Garden.Reason, "", "no reason given"))
		}
	}
	if shown < listed {
		p.Line("  and %d more, which -o json lists", listed-shown)
	}
}

func (r *Record) write(p *term.Page) {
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
}

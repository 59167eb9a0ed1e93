package compare

import (
	"fmt"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/words"
)

const mostDifferences = 5

// ExitCode implements Report.
func (c *Comparison) ExitCode() int { return min(len(c.Groups), 1) }

func (c *Comparison) WriteText(p *term.Page) {
	compared := c.Asked - c.ByRBAC
	if differences := compared - c.Agreed; differences == 0 {
		p.Lead(term.Green, "No differences", " in %s", words.Counted(compared, "answer"))
	} else {
		p.Lead(term.Red, words.Counted(differences, "difference"), " in %s", words.Counted(compared, "answer"))
	}
	p.Line("  Asked %d; left out %d that RBAC allowed; %d agreed%s", c.Asked, c.ByRBAC, c.Agreed,
		words.IfAny(c.Settled, ", %d of them when asked again"))
	p.Line("  %s", c.Version)
	for _, group := range c.Groups {
		title := map[string]string{Correction: "Correction ", Hardening: "Hardening rule ",
			Unexplained: "Unexplained"}[group.Sort]
		p.Heading("%s%s: %d", title, group.Name, len(group.Differences))
		p.Line("  %s", group.Description)
		shown := group.Differences[:min(len(group.Differences), mostDifferences)]
		for _, d := range shown {
			if d.Ours.Allowed {
				p.Line("  only we allow             %s", d.Question)
			} else {
				p.Line("  only the incumbent allows %s", d.Question)
			}
			if group.Sort == Unexplained {
				p.Line("    ours: %s; the incumbent's: %s", d.Ours.Reason, words.OrElse(d.Incumbent.Reason, "", "no reason given"))
			}
		}
		if len(shown) < len(group.Differences) {
			p.Line("  and %d more, which -o json lists", len(group.Differences)-len(shown))
		}
	}
	p.Notes(append(c.Hints[:len(c.Hints):len(c.Hints)],
		"Only the authorizers are compared, not the admission endpoints.")...)
}

func (v VersionCheck) String() string {
	switch {
	case v.Error != "":
		return fmt.Sprintf("Gardener's version is not known (%s); supported: %s", v.Error, v.Range)
	case v.Gardener == "":
		return "The garden publishes no Gardener version; supported: " + v.Range
	case v.Supported:
		return fmt.Sprintf("Gardener %s is supported (%s)", v.Gardener, v.Range)
	}
	return fmt.Sprintf("Gardener %s is NOT supported: only %s are", v.Gardener, v.Range)
}

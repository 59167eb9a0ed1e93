package inspect

import "fmt"

const mostDifferences = 5

// ExitCode implements Report.
func (c *Comparison) ExitCode() int { return min(len(c.Groups), 1) }

func (c *Comparison) write(p *page) {
	compared := c.Asked - c.ByRBAC
	if differences := compared - c.Agreed; differences == 0 {
		p.lead(green, "No differences", " in %s", counted(compared, "answer"))
	} else {
		p.lead(red, counted(differences, "difference"), " in %s", counted(compared, "answer"))
	}
	p.line("  Asked %d; left out %d that RBAC allowed; %d agreed%s", c.Asked, c.ByRBAC, c.Agreed,
		ifAny(c.Settled, ", %d of them when asked again"))
	p.line("  %s", c.Version)
	for _, group := range c.Groups {
		title := map[string]string{Correction: "Correction ", Hardening: "Hardening rule ",
			Unexplained: "Unexplained"}[group.Sort]
		p.heading("%s%s: %d", title, group.Name, len(group.Differences))
		p.line("  %s", group.Description)
		shown := group.Differences[:min(len(group.Differences), mostDifferences)]
		for _, d := range shown {
			if d.Ours.Allowed {
				p.line("  only we allow             %s", d.Question)
			} else {
				p.line("  only the incumbent allows %s", d.Question)
			}
			if group.Sort == Unexplained {
				p.line("    ours: %s; the incumbent's: %s", d.Ours.Reason, orElse(d.Incumbent.Reason, "", "no reason given"))
			}
		}
		if len(shown) < len(group.Differences) {
			p.line("  and %d more, which -o json lists", len(group.Differences)-len(shown))
		}
	}
	p.notes(append(c.Hints[:len(c.Hints):len(c.Hints)],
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

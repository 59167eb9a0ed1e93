package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

func (r CheckResult) isUndecided() bool {
	return r.Reason == rule.ReadFailed || r.Reason == rule.NotReady
}

// ExitCode implements Report.
func (c *Checked) ExitCode() int {
	switch {
	case slices.ContainsFunc(c.Results, CheckResult.isUndecided):
		return 2
	case c.Allowed:
		return 0
	}
	return 1
}

func (c *Checked) WriteText(p *term.Page) {
	var users []string
	for _, r := range c.Results {
		if !slices.Contains(users, r.Identity.String()) {
			users = append(users, r.Identity.String())
		}
	}
	counts := map[string]int{}
	for _, r := range c.Results {
		tone, verdict := term.Green, "allowed"
		if r.isUndecided() {
			tone, verdict = term.Yellow, "undecided"
		} else if !r.Allowed {
			tone, verdict = term.Red, "refused"
		}
		counts[verdict]++
		asker := ""
		if len(users) > 1 {
			asker = " as " + r.User
		}
		p.Lead(tone, verdict, "  %s  %s %s %s%s  %s", r.position, r.Operation, r.Kind, r.Key, asker, r.reasons())
	}
	p.Heading("%s: %d allowed, %d refused%s%s", words.Counted(len(c.Results), "object"), counts["allowed"],
		counts["refused"],
		words.IfAny(counts["undecided"], ", %d undecided"), words.IfAny(c.Skipped, "; other documents skipped: %d"))
	for _, user := range words.Abridge(users, 10) {
		p.Line("Asked as %s", user)
	}
	if slices.Contains(users, query.OrdinaryUser.String()) {
		p.Line("No rule knows that user. Name another with --as, --seed or --shoot.")
	}
	if len(c.MissingKinds) > 0 {
		p.Line("%s", query.MissingNote(c.MissingKinds))
	}
}

func (r CheckResult) reasons() string {
	var parts []string
	for _, answer := range r.Endpoints {
		if !answer.Allowed {
			parts = append(parts, fmt.Sprintf("%s (%s): %s%s", answer.Reason, answer.Name, answer.Message,
				words.OrElse(answer.Detail, "; ", "")))
		}
	}
	text := cmp.Or(strings.Join(parts, " | "), r.Reason)
	for _, warning := range r.Warnings {
		text += " | warning: " + warning
	}
	return text
}

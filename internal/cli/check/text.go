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

func (r Result) isUndecided() bool {
	return r.Reason == rule.ReadFailed || r.Reason == rule.NotReady
}

func (c *Checked) ExitCode() int {
	switch {
	case slices.ContainsFunc(c.Results, Result.isUndecided):
		return 2
	case c.Allowed:
		return 0
	}
	return 1
}

// WriteText implements Report. What was left out comes first.
func (c *Checked) WriteText(p *term.Page) {
	omissions := omissionLines(c.LeftOut)
	if len(c.MissingKinds) > 0 {
		omissions = append(omissions, query.MissingNote(c.MissingKinds))
	}
	for _, line := range omissions {
		p.Lead(term.Yellow, line, "")
	}
	if len(omissions) > 0 {
		p.Line("")
	}
	users, _ := words.GroupBy(c.Results, func(r Result) string { return r.Identity.String() })
	counts := map[string]int{}
	for _, r := range c.Results {
		tone, verdict := term.Green, "allowed"
		switch {
		case r.isUndecided():
			tone, verdict = term.Yellow, "undecided"
		case !r.Allowed:
			tone, verdict = term.Red, "refused"
		case r.isMisspelt:
			tone, verdict = term.Yellow, "unchecked"
		}
		counts[verdict]++
		asker := ""
		if len(users) > 1 {
			asker = " as " + r.User
		}
		p.Lead(tone, verdict, "  %s  %s %s %s%s  %s", r.position, r.Operation, r.Kind, r.Key, asker, r.reasons())
	}
	p.Heading("%s: %d allowed, %d refused%s%s%s", words.Counted(len(c.Results), "object"), counts["allowed"],
		counts["refused"], words.IfAny(counts["undecided"], ", %d undecided"),
		words.IfAny(counts["unchecked"], ", %d unchecked"), words.IfAny(c.Skipped, "; other documents skipped: %d"))
	for _, user := range words.Abridge(users, 10) {
		p.Line("Asked as %s", user)
	}
	if slices.Contains(users, query.OrdinaryUser.String()) {
		p.Line("No rule knows that user. Name another with --as, --seed or --shoot.")
	}
}

func omissionLines(omissions []Omission) (lines []string) {
	reasons, groups := words.GroupBy(omissions, func(o Omission) string { return o.Why })
	for _, why := range reasons {
		var all []string
		for _, omission := range groups[why] {
			all = append(all, omission.What)
		}
		lines = append(lines, fmt.Sprintf("Not checked: %s (%s)", words.Some(all), why))
	}
	return lines
}

func (r Result) reasons() string {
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

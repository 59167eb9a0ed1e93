package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/rule"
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

func (c *Checked) write(p *page) {
	var users []string
	for _, r := range c.Results {
		if !slices.Contains(users, r.Identity.String()) {
			users = append(users, r.Identity.String())
		}
	}
	counts := map[string]int{}
	for _, r := range c.Results {
		tone, verdict := green, "allowed"
		if r.isUndecided() {
			tone, verdict = yellow, "undecided"
		} else if !r.Allowed {
			tone, verdict = red, "refused"
		}
		counts[verdict]++
		asker := ""
		if len(users) > 1 {
			asker = " as " + r.User
		}
		p.lead(tone, verdict, "  %s  %s %s %s%s  %s", r.position, r.Operation, r.Kind, r.Key, asker, r.reasons())
	}
	p.heading("%s: %d allowed, %d refused%s%s", counted(len(c.Results), "object"), counts["allowed"], counts["refused"],
		ifAny(counts["undecided"], ", %d undecided"), ifAny(c.Skipped, "; other documents skipped: %d"))
	for _, user := range abridge(users, mostNames) {
		p.line("Asked as %s", user)
	}
	if slices.Contains(users, ordinaryUser.String()) {
		p.line("No rule knows that user. Name another with --as, --seed or --shoot.")
	}
	if len(c.Lacking) > 0 {
		p.line("%s", LackNote(c.Lacking))
	}
}

func ifAny(count int, format string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(format, count)
}

func (r CheckResult) reasons() string {
	var parts []string
	for _, answer := range r.Endpoints {
		if !answer.Allowed {
			parts = append(parts, fmt.Sprintf("%s (%s): %s%s", answer.Reason, answer.Name, answer.Message,
				orElse(answer.Detail, "; ", "")))
		}
	}
	text := cmp.Or(strings.Join(parts, " | "), r.Reason)
	for _, warning := range r.Warnings {
		text += " | warning: " + warning
	}
	return text
}

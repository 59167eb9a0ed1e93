package hardening

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
)

// Mode says what a finding leads to.
type Mode string

const (
	Audit   Mode = "audit"
	Enforce Mode = "enforce"
)

// Settings is the hardening section of the configuration file.
type Settings struct {
	Mode       Mode          `json:"mode,omitempty"`
	Rules      map[Rule]Mode `json:"rules,omitempty"`
	Exceptions []Exception   `json:"exceptions,omitempty"`
}

// Exception keeps a rule in audit mode for some users. In User, * stands for any text.
type Exception struct {
	Rule Rule   `json:"rule"`
	User string `json:"user"`
}

func (s Settings) ModeOf(rule Rule) Mode { return cmp.Or(s.Rules[rule], s.Mode, Enforce) }

func (s Settings) RulesIn(mode Mode) []Rule {
	return slices.DeleteFunc(Names(), func(rule Rule) bool { return s.ModeOf(rule) != mode })
}

// ModeFor gives the mode that a rule runs in for a user.
func (s Settings) ModeFor(rule Rule, user string) Mode {
	if slices.ContainsFunc(s.Exceptions, func(e Exception) bool { return e.Rule == rule && e.Covers(user) }) {
		return Audit
	}
	return s.ModeOf(rule)
}

// IsBlanket reports whether the exception holds for the gardenlets, or for all extensions, of clients of any name.
func (e Exception) IsBlanket() bool {
	const anyName = "\x00"
	return slices.ContainsFunc([]string{
		gardener.SeedUserPrefix + anyName, gardener.ShootUserPrefix + "garden-" + anyName + ":" + anyName,
		gardener.ServiceAccountPrefix + gardener.SeedNamespacePrefix + anyName + ":extension-" + anyName,
	}, e.Covers)
}

// Covers reports whether the exception is for a user.
func (e Exception) Covers(user string) bool {
	parts := strings.Split(e.User, "*")
	if len(parts) == 1 {
		return e.User == user
	}
	text, found := strings.CutPrefix(user, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if found {
			_, text, found = strings.Cut(text, part)
		}
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}

// Over lays the settings over others. A mode beats all of those, and the exceptions of both hold.
func (s Settings) Over(base Settings) Settings {
	merged := Settings{s.Mode, map[Rule]Mode{}, slices.Concat(base.Exceptions, s.Exceptions)}
	if s.Mode == "" {
		merged.Mode = base.Mode
		maps.Copy(merged.Rules, base.Rules)
	}
	maps.Copy(merged.Rules, s.Rules)
	return merged
}

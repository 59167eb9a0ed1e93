package hardening

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Mode says what a finding leads to.
type Mode string

// The modes.
const (
	Audit   Mode = "audit"
	Enforce Mode = "enforce"
)

// Settings is the hardening section of the configuration file.
type Settings struct {
	Mode       Mode          `json:"mode"`
	Rules      map[Rule]Mode `json:"rules"`
	Exceptions []Exception   `json:"exceptions"`
}

// Exception keeps a rule in audit mode for some users. In User, * stands for any text.
type Exception struct {
	Rule Rule   `json:"rule"`
	User string `json:"user"`
}

// ModeOf gives the mode that a rule runs in.
func (s Settings) ModeOf(rule Rule) Mode {
	described := slices.IndexFunc(Rules, func(d Description) bool { return d.Name == rule })
	return cmp.Or(s.Rules[rule], s.Mode, Rules[described].Default)
}

// ModeFor gives the mode that a rule runs in for a user.
func (s Settings) ModeFor(rule Rule, user string) Mode {
	if slices.ContainsFunc(s.Exceptions, func(e Exception) bool { return e.Rule == rule && matches(e.User, user) }) {
		return Audit
	}
	return s.ModeOf(rule)
}

func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	text, found := strings.CutPrefix(text, parts[0])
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

package hardening

import (
	"cmp"
	"slices"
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
	Mode  Mode          `json:"mode"`
	Rules map[Rule]Mode `json:"rules"`
}

// ModeOf gives the mode that a rule runs in.
func (s Settings) ModeOf(rule Rule) Mode {
	described := slices.IndexFunc(Rules, func(d Description) bool { return d.Name == rule })
	return cmp.Or(s.Rules[rule], s.Mode, Rules[described].Default)
}

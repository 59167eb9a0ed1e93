// Package hardening names the rules that refuse what Gardener's own controller allows, and applies their modes.
package hardening

import "context"

// Rule is a hardening rule's name.
type Rule string

// The rules.
const (
	PinnedSelectors      Rule = "pinned-selectors"
	BootstrapCredentials Rule = "bootstrap-credentials"
	GeneratedSecret      Rule = "generated-secret"
	IssuerSecretName     Rule = "issuer-secret-name"
	GardenadmScope       Rule = "gardenadm-scope"
	ExtensionLeases      Rule = "extension-leases"
	RelatedDeletes       Rule = "related-deletes"
	OwnObjects           Rule = "own-objects"
	UnchangedSpec        Rule = "unchanged-spec"
	KubeconfigReferences Rule = "kubeconfig-references"
)

// Mode says what a finding leads to.
type Mode string

// The modes.
const (
	Audit   Mode = "audit"
	Enforce Mode = "enforce"
)

// Defaults holds every rule. One is enforced only where Gardener's own clients never trip it.
var Defaults = map[Rule]Mode{
	PinnedSelectors:      Enforce,
	BootstrapCredentials: Enforce,
	GeneratedSecret:      Enforce,
	IssuerSecretName:     Enforce,
	GardenadmScope:       Enforce,
	ExtensionLeases:      Enforce,
	RelatedDeletes:       Audit,
	OwnObjects:           Audit,
	UnchangedSpec:        Audit,
	KubeconfigReferences: Audit,
}

// Settings is the hardening section of the configuration file.
type Settings struct {
	Mode  Mode          `json:"mode"`
	Rules map[Rule]Mode `json:"rules"`
}

// ModeOf gives the mode that a rule runs in.
func (s Settings) ModeOf(rule Rule) Mode {
	if mode, set := s.Rules[rule]; set {
		return mode
	}
	if s.Mode != "" {
		return s.Mode
	}
	return Defaults[rule]
}

// Finding is a rule's objection to a request that is otherwise allowed.
type Finding struct {
	Rule Rule
	// Message goes to the caller.
	Message string
	// Excused, if set, makes a live read that may withdraw the finding. It may run after the answer has gone out.
	Excused func(context.Context) bool
}

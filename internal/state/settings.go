package state

import "example.com/garden-admission/internal/hardening"

// settings are those of the ConfigMap gardener.SettingsConfigMap.
type settings struct {
	lastGood hardening.Settings
	broken   error
}

// AwaitSettings keeps a new garden from being ready until SetSettings has been called.
func (g *Garden) AwaitSettings() {
	g.settings.Store(nil)
	g.unseen.Add(1)
}

// SetSettings takes what the ConfigMap holds, or why it cannot be used. Calls must not overlap.
func (g *Garden) SetSettings(read hardening.Settings, broken error) {
	if broken != nil {
		read, _ = g.Settings()
	}
	if g.settings.Swap(&settings{read, broken}) == nil {
		g.unseen.Add(-1)
	}
}

// AwaitsSettings reports whether the ConfigMap is still to be read.
func (g *Garden) AwaitsSettings() bool { return g.settings.Load() == nil }

// Settings gives the ConfigMap's last good settings, and what is wrong with its present ones.
func (g *Garden) Settings() (hardening.Settings, error) {
	if s := g.settings.Load(); s != nil {
		return s.lastGood, s.broken
	}
	return hardening.Settings{}, nil
}

package state

import (
	"fmt"
	"reflect"

	"github.com/prometheus/client_golang/prometheus"
	kubernetes "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/telemetry"
)

var settingsValid = telemetry.Metrics.NewGaugeVec(prometheus.GaugeOpts{
	Name: telemetry.Prefix + "settings_valid",
	Help: "0 while the ConfigMap kube-system/garden-admission is broken, else 1.",
}, nil) // a vector has no series before the first read

// SettingsKind is the settings ConfigMap. It is not among Kinds, since every other ConfigMap is read live.
var SettingsKind = kept[settingsWire, kubernetes.ConfigMap](gardener.ConfigMaps, "").only(gardener.SettingsConfigMap)

type settingsWire struct {
	Metadata Meta `json:"metadata"`
	config.SettingsData
}

func (w *settingsWire) meta() *Meta      { return &w.Metadata }
func (w *settingsWire) trim() record     { return w }
func (w *settingsWire) relate(*edgeList) {}

type settings struct {
	lastGood *config.Settings
	broken   error
	source   record
}

// AwaitSettings keeps a new garden from being ready until SettingsKind has been loaded.
func (g *Garden) AwaitSettings() {
	g.settings.Store(&settings{source: &settingsWire{}})
	g.tables[SettingsKind.Resource].phase.Store(unseen)
	g.unseen.Add(1)
}

// LeaveOutSettings ends that wait for a command whose user may not read the ConfigMap.
func (g *Garden) LeaveOutSettings(cause error) {
	g.Replace(SettingsKind, nil)
	g.settings.Store(&settings{lastGood: &config.Settings{}, broken: cause})
}

// Settings gives the ConfigMap's last good settings, or nil if it has had none, and what is wrong with it now.
func (g *Garden) Settings() (*config.Settings, error) {
	s := g.settings.Load()
	return s.lastGood, s.broken
}

func (g *Garden) noteSettings() {
	before := g.settings.Load()
	now := &settings{lastGood: &config.Settings{}, source: find[record](g, gardener.ConfigMaps, SettingsKind.Only)}
	if reflect.DeepEqual(now.source, before.source) {
		return
	}
	if stored, exists := now.source.(*settingsWire); exists {
		now.lastGood, now.broken = stored.Parse()
	}
	settingsValid.WithLabelValues().Set(map[bool]float64{true: 1}[now.broken == nil])
	if now.broken == nil {
		g.log.Info("Settings are in force", "configMap", SettingsKind.Only.String(), "settings", now.lastGood)
	} else {
		now.lastGood = before.lastGood
		now.broken = fmt.Errorf("the ConfigMap %s is broken: %w", SettingsKind.Only, now.broken)
		g.log.Error(now.broken, "The last good settings stay in force; without any, every rule is enforced")
	}
	g.settings.Store(now)
}

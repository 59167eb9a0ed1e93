package state

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/telemetry"
)

var quarantinedClients = telemetry.Metrics.NewGauge(prometheus.GaugeOpts{
	Name: telemetry.Prefix + "quarantined_clients",
	Help: "Seeds and self-hosted shoots that are in quarantine.",
})

// Quarantined lists, in order, the gardenlets of the seeds and shoots that are in quarantine. Do not change it.
func (g *Garden) Quarantined() []gardener.Client { return *g.quarantined.Load() }

// InQuarantine reports whether a user acts for one of them.
func (g *Garden) InQuarantine(user string) bool {
	return slices.ContainsFunc(g.Quarantined(), func(c gardener.Client) bool { return c.HasUser(user) })
}

// KnowsQuarantines is false until the Namespaces have been loaded.
func (g *Garden) KnowsQuarantines() bool { return g.tables[gardener.Namespaces].phase.Load() != unseen }

func (g *Garden) noteQuarantines(old, now record) {
	before, _ := old.(*Namespace)
	after, _ := now.(*Namespace)
	if slices.Equal(before.Quarantined(), after.Quarantined()) {
		return
	}
	all := append(slices.DeleteFunc(slices.Clone(g.Quarantined()), func(c gardener.Client) bool {
		return slices.Contains(before.Quarantined(), c)
	}), after.Quarantined()...)
	slices.SortFunc(all, func(a, b gardener.Client) int { return strings.Compare(a.String(), b.String()) })
	g.quarantined.Store(&all)
	quarantinedClients.Set(float64(len(all)))
	g.log.Info("The clients in quarantine have changed", "clients", gardener.Labels(all))
}

// Quarantined lists the gardenlets that its labels shut out. The Namespace may be nil.
func (n *Namespace) Quarantined() []gardener.Client {
	if n == nil {
		return nil
	}
	return gardener.QuarantinedBy(n.Metadata.Name, n.Metadata.Labels)
}

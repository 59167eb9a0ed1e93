package cluster

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
)

var versionSupported = telemetry.Metrics.NewGaugeVec(prometheus.GaugeOpts{
	Name: telemetry.Prefix + "gardener_version_supported",
	Help: "1 if the landscape's Gardener version is one that this release is known to work with, else 0.",
}, []string{"version"})

// followGardenerVersion reports the landscape's version, which affects no verdict. A failed read changes nothing.
func (c *Cluster) followGardenerVersion(ctx context.Context) {
	reported := ""
	for backoff := retries; ctx.Err() == nil; {
		readCtx, cancel := context.WithTimeout(ctx, readTimeout)
		version, err := state.GardenerVersion(readCtx, c)
		cancel()
		pause := 2 * c.Heartbeat
		if version = telemetry.Clip(version, 100); err != nil {
			c.log.V(1).Info("Gardener's version is not known", "error", err.Error())
			if !c.Garden.Ready() {
				pause = backoff.Step()
			}
		} else if version != reported {
			versionSupported.DeleteLabelValues(reported)
			c.reportGardenerVersion(version)
			reported = version
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (c *Cluster) reportGardenerVersion(version string) {
	switch {
	case version == "":
	case gardener.SupportedVersions.Has(version):
		versionSupported.WithLabelValues(version).Set(1)
	default:
		versionSupported.WithLabelValues(version).Set(0)
		telemetry.Warn(c.log, "This Gardener version is not supported", "version", version, "supported",
			gardener.SupportedVersions.String())
	}
}

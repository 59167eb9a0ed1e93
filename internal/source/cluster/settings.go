package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
)

var settingsValid = telemetry.Metrics.NewGaugeVec(prometheus.GaugeOpts{
	Name: telemetry.Prefix + "settings_valid",
	Help: "0 while the ConfigMap kube-system/garden-admission is broken or may not be read, else 1.",
}, nil) // a vector has no series before the first read

// followSettings reads the ConfigMap through which settings reach a server that gardener-operator deploys.
func (c *Cluster) followSettings(ctx context.Context) {
	logged := fmt.Sprint(hardening.Settings{}, []string(nil), nil)
	for backoff := retries; ctx.Err() == nil; {
		readCtx, cancel := context.WithTimeout(ctx, readTimeout)
		// Readiness waits for this read, so the rate limit must not hold it up.
		object, err := c.get(readCtx, c.watches, gardener.ConfigMaps, gardener.SettingsConfigMap, state.Whole)
		cancel()
		pause := 2 * c.Heartbeat
		if err == nil || errors.Is(err, state.ErrNotFound) || apierrors.IsForbidden(err) {
			settings, warnings, broken := parseSettings(object, err)
			c.Garden.SetSettings(settings, broken)
			settingsValid.WithLabelValues().Set(map[bool]float64{true: 1}[broken == nil])
			if outcome := fmt.Sprint(settings, warnings, broken); outcome != logged {
				c.logSettings(settings, warnings, broken)
				logged = outcome
			}
		} else if c.settingsFailure.Store(&err); c.Garden.AwaitsSettings() {
			pause = backoff.Step()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func parseSettings(object []byte, readErr error) (settings hardening.Settings, warnings []string, err error) {
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	if errors.Is(readErr, state.ErrNotFound) {
		return settings, nil, nil
	} else if err := cmp.Or(readErr, decode.Into(object, &configMap)); err != nil {
		return settings, nil, err
	}
	text, hasKey := configMap.Data["config.yaml"]
	if strings.TrimSpace(text) != "" {
		settings, warnings, err = config.ParseHardening([]byte(text))
	} else if !hasKey && len(configMap.Data) > 0 {
		warnings = []string{"it has no key config.yaml"}
	}
	// A misspelt key must not switch enforcement off.
	if err == nil && len(warnings) > 0 && reflect.DeepEqual(settings, hardening.Settings{}) {
		err = errors.New(strings.Join(warnings, "; "))
	}
	if err != nil {
		err = fmt.Errorf("the ConfigMap %s is broken: %w", gardener.SettingsConfigMap, err)
	}
	return settings, warnings, err
}

func (c *Cluster) logSettings(settings hardening.Settings, warnings []string, broken error) {
	if broken != nil {
		c.log.Error(broken, "The last good hardening settings stay in force")
		return
	}
	for _, warning := range warnings {
		telemetry.Warn(c.log, warning, "configMap", gardener.SettingsConfigMap.String())
	}
	c.log.Info("New hardening settings are in force", "configMap", gardener.SettingsConfigMap.String(), "settings",
		settings)
}

func (c *Cluster) pendingSettings() error {
	if !c.Garden.AwaitsSettings() {
		return nil
	}
	return fmt.Errorf("settings: %w", *cmp.Or(c.settingsFailure.Load(), &ErrLoading))
}

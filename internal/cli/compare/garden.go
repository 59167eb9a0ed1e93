package compare

import (
	"context"
	"slices"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
)

// Record says when, where and by what a report was made.
type Record struct {
	Time time.Time `json:"time"`
	// Server is the live garden's address.
	Server     string       `json:"server,omitempty"`
	OurVersion string       `json:"ourVersion"`
	Version    VersionCheck `json:"version"`
	// Enforced are the hardening rules that our side enforces.
	Enforced []hardening.Rule `json:"enforced"`
}

// VersionCheck says whether the garden's Gardener is one that we are known to work with.
type VersionCheck struct {
	// Gardener is empty if the garden publishes none, or if reading it gave Error.
	Gardener  string `json:"gardener"`
	Supported bool   `json:"supported"`
	Range     string `json:"range"`
	Error     string `json:"error,omitempty"`
}

// fails is true for an unsupported release, whose new permissions nobody asked about.
func (v VersionCheck) fails() bool { return v.Gardener != "" && !v.Supported }

func newRecord(ctx context.Context, garden *origin.Origin, set *endpoints.Set) Record {
	version, err := state.GardenerVersion(ctx, query.NewEvaluator(set).Live)
	record := Record{
		Time: time.Now().UTC().Truncate(time.Second), OurVersion: telemetry.Version(),
		Version: VersionCheck{Gardener: version, Supported: gardener.SupportedVersions.Has(version),
			Range: gardener.SupportedVersions.String()},
		Enforced: slices.DeleteFunc(hardening.Names(), func(rule hardening.Rule) bool {
			return set.Hardening().ModeOf(rule) != hardening.Enforce
		}),
	}
	if err != nil {
		record.Version.Error = err.Error()
	}
	if garden.Manifests() == nil {
		if connection, err := garden.Connect(); err == nil { // it has been used already
			record.Server = connection.Host
		}
	}
	return record
}

// standIn answers in place of a live garden. In audit mode we decide as Gardener's controller, but for the corrections.
func standIn(set *endpoints.Set) query.Reviewer {
	ev := query.NewEvaluator(set.WithHardening(hardening.Settings{Mode: hardening.Audit}))
	var mu sync.Mutex
	return func(ctx context.Context, q query.Question) (authorizationv1.SubjectAccessReviewStatus, error) {
		mu.Lock()
		defer mu.Unlock()
		result, err := ev.Ask(ctx, q)
		return authorizationv1.SubjectAccessReviewStatus{
			Allowed: result.Outcome == authorization.Allowed, Reason: result.Message,
		}, err
	}
}

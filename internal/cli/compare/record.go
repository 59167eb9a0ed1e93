package compare

import (
	"context"
	"slices"
	"time"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
)

// Record is what a comparison and a replay both report.
type Record struct {
	Time time.Time `json:"time"`
	// Server is the live garden's address.
	Server     string       `json:"server,omitempty"`
	OurVersion string       `json:"ourVersion"`
	Version    VersionCheck `json:"version"`
	// Enforced are the hardening rules that our side enforces.
	Enforced []hardening.Rule `json:"enforced"`
	// ByRBAC counts the requests that RBAC allowed, which never reach a webhook. Agreed counts those with equal answers.
	ByRBAC int           `json:"byRBAC"`
	Agreed int           `json:"agreed"`
	Groups []*CauseGroup `json:"groups"`

	options options
}

// VersionCheck says whether the garden's Gardener is one that we are known to work with.
type VersionCheck struct {
	// Gardener is empty if the garden publishes none, or if reading it gave Error.
	Gardener  string `json:"gardener"`
	Supported bool   `json:"supported"`
	Range     string `json:"range"`
	Error     string `json:"error,omitempty"`
}

func newRecord(ctx context.Context, garden *origin.Origin, set *endpoints.Set, o options) Record {
	version, err := state.GardenerVersion(ctx, query.NewEvaluator(set).Live)
	record := Record{
		Time: time.Now().UTC().Truncate(time.Second), OurVersion: telemetry.Version(), options: o,
		Version: VersionCheck{Gardener: version, Supported: gardener.SupportedVersions.Has(version),
			Range: gardener.SupportedVersions.String()},
		Enforced: set.Hardening().RulesIn(hardening.Enforce),
	}
	if err != nil {
		record.Version.Error = err.Error()
	}
	if garden.IsLive() {
		if connection, err := garden.Connect(); err == nil { // it has been used already
			record.Server = connection.Host
		}
	}
	return record
}

// CauseGroup is the differences that have one cause. A comparison lists each, and a replay sums them up as Requests.
type CauseGroup struct {
	difference.Cause
	Count       int          `json:"count"`
	Differences []Difference `json:"differences,omitempty"`
	Requests    []*Requests  `json:"requests,omitempty"`
}

// count adds one to the group of a cause, which it makes if need be, and gives that group.
func count(groups *[]*CauseGroup, cause difference.Cause) *CauseGroup {
	i, found := slices.BinarySearchFunc(*groups, cause, func(g *CauseGroup, cause difference.Cause) int {
		return difference.Compare(g.Cause, cause)
	})
	if !found {
		*groups = slices.Insert(*groups, i, &CauseGroup{Cause: cause})
	}
	(*groups)[i].Count++
	return (*groups)[i]
}

// ExitCode implements term.Report. An unsupported release fails, since nobody asked about its new permissions.
func (r *Record) ExitCode() int {
	if r.Version.Gardener != "" && !r.Version.Supported || slices.ContainsFunc(r.Groups, func(g *CauseGroup) bool {
		return r.options.failOn == anyDifference || g.Sort == difference.Unexplained
	}) {
		return 1
	}
	return 0
}

// Difference is a question with two answers.
type Difference struct {
	Question query.Question `json:"question"`
	Garden   Answer         `json:"incumbent"`
	Ours     Answer         `json:"ours"`
}

// Answer has our reason code, or the garden's text.
type Answer struct {
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason"`
	// Failed says that the side could not decide.
	Failed bool `json:"failed,omitempty"`
}

func (a Answer) isByRBAC() bool { return a.Allowed && auditlog.ByRBAC(a.Reason) }

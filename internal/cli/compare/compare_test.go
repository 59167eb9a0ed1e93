package compare

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/query"
)

const (
	oldStyleSeed = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: a}, spec: {backup: " +
		"{secretRef: {namespace: garden, name: backup}}}}\n"
	plainSeed   = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: a}}\n"
	otherSeed   = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: b}}\n"
	expiredSeed = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: a}, status: " +
		"{clientCertificateExpirationTimestamp: '2001-01-01T00:00:00Z'}}\n"
	gardenletOfA = "--- {apiVersion: seedmanagement.gardener.cloud/v1alpha1, kind: Gardenlet, metadata: {name: a, " +
		"namespace: garden}}\n"
	shootOnA = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {name: s, namespace: p}, spec: " +
		"{seedName: a, secretBindingName: b}}\n"
	binding = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: SecretBinding, metadata: {name: b, namespace: p}, " +
		"secretRef: {namespace: p, name: x}}\n"
)

func gardenOf(t *testing.T, manifests string) *endpoints.Set {
	garden := &origin.Origin{Paths: []string{"-"}, Stdin: strings.NewReader(otherSeed + manifests), Stderr: io.Discard}
	garden.Overrides.Hardening = "audit"
	set, err := garden.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestDifferencesAreGroupedByCause(t *testing.T) {
	seeing := func(manifests string) incumbent { return standIn(gardenOf(t, manifests)) }
	for name, c := range map[string]struct {
		ours      string
		incumbent incumbent
		want      []Cause
	}{
		"the same":       {plainSeed + shootOnA, seeing(plainSeed + shootOnA), nil},
		"a lost link":    {plainSeed + shootOnA + binding, seeing(plainSeed + shootOnA), []Cause{lostLink}},
		"an older field": {oldStyleSeed, seeing(plainSeed), []Cause{olderField}},
		"an expiry":      {expiredSeed + gardenletOfA, seeing(plainSeed + gardenletOfA), []Cause{bootstrapWindow}},
		"all is allowed": {plainSeed + shootOnA, func(context.Context, query.Question) (Answer, error) {
			return Answer{Allowed: true}, nil
		}, []Cause{unexplained}},
		"all is refused": {plainSeed + shootOnA, func(context.Context, query.Question) (Answer, error) {
			return Answer{Reason: "no relationship found"}, nil
		}, []Cause{unexplained}},
	} {
		comparer := &comparer{Comparison: &Comparison{}, set: gardenOf(t, c.ours), incumbent: c.incumbent}
		mismatches, err := comparer.askBoth(t.Context(), sample(t.Context(), query.NewEvaluator(comparer.set), 1000, nil),
			&term.Progress{})
		if err == nil {
			err = comparer.group(t.Context(), mismatches)
		}
		if err != nil || !slices.EqualFunc(comparer.Groups, c.want, func(g CauseGroup, want Cause) bool {
			return g.Cause == want
		}) {
			t.Errorf("%s: got %+v, %v", name, comparer.Groups, err)
		}
	}
}

func TestAMismatchThatPassesIsNoDifference(t *testing.T) {
	c := &comparer{Comparison: &Comparison{}, set: gardenOf(t, plainSeed+shootOnA),
		incumbent: standIn(gardenOf(t, plainSeed))}
	first, err := c.askBoth(t.Context(), sample(t.Context(), query.NewEvaluator(c.set), 1000, nil), &term.Progress{})
	if err != nil || len(first) == 0 {
		t.Fatalf("got %d mismatches, %v", len(first), err)
	}
	c.incumbent = standIn(c.set)
	if second, err := c.askAgain(t.Context(), first, 0, &term.Progress{}); err != nil || len(second) > 0 ||
		c.Settled != len(first) {
		t.Errorf("%d of %d settled, %v", c.Settled, len(first), err)
	}
}

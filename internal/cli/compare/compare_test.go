package compare

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
)

func object(kind, namespace, name, more string) string {
	group := "core.gardener.cloud/v1beta1"
	if kind == "Gardenlet" {
		group = "seedmanagement.gardener.cloud/v1alpha1"
	}
	return fmt.Sprintf("--- {apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %s}, %s}\n", group, kind, namespace,
		name, more)
}

func shoot(name string) string {
	return object("Shoot", "garden-p", name, "spec: {seedName: a, secretBindingName: "+name+"}")
}

func binding(name string) string {
	return object("SecretBinding", "garden-p", name, "secretRef: {namespace: garden-p, name: "+name+"}")
}

var (
	seed      = object("Seed", "", "a", "")
	gardenlet = object("Gardenlet", "garden", "a", "")
	small     = seed + shoot("s") + binding("s")
)

func originOf(manifests string) *origin.Origin {
	garden := &origin.Origin{Paths: []string{"-"}, Stdin: strings.NewReader(object("Seed", "", "b", "") + manifests),
		Stderr: io.Discard}
	garden.Overrides.Hardening = "audit"
	return garden
}

func gardenOf(t *testing.T, manifests string) *endpoints.Set {
	set, err := originOf(manifests).Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return set
}

type status = authorizationv1.SubjectAccessReviewStatus

// except answers as a garden does, but gives the status to the questions whose text has all the parts.
func except(garden query.Reviewer, given status, parts ...string) query.Reviewer {
	return func(ctx context.Context, q query.Question) (status, error) {
		if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(q.String()+";", part) }) {
			return garden(ctx, q)
		}
		return given, nil
	}
}

func run(t *testing.T, manifests string, garden query.Reviewer) *Comparison {
	c := &comparer{set: gardenOf(t, manifests), followed: map[pathShape]bool{}, Comparison: &Comparison{}}
	c.options = options{failOn: difference.Unexplained, meter: term.NewProgress(io.Discard)}
	c.Live, c.reviewer = true, garden
	news := schema.GroupResource{Group: gardener.CoreGroup, Resource: "novelties"}
	served := []api{{news, "", true, []string{"watch"}}, {news, "scale", true, []string{"patch"}}}
	if err := c.run(t.Context(), served); err != nil {
		t.Fatal(err)
	}
	return c.Comparison
}

func TestDifferencesAreGroupedByCause(t *testing.T) {
	seeing := func(manifests string) query.Reviewer { return standIn(gardenOf(t, manifests)) }
	same, allowed := seeing(small), status{Allowed: true}
	expired := object("Seed", "", "a", "status: {clientCertificateExpirationTimestamp: '2001-01-01T00:00:00Z'}")
	for name, c := range map[string]struct {
		ours   string
		garden query.Reviewer
		want   string
	}{
		"the same":       {small, same, ""},
		"a lost edge":    {small + shoot("t") + binding("t"), seeing(small + shoot("t")), "correction graph"},
		"a dropped edge": {small, seeing(seed + shoot("s")), "unexplained "},
		"an older field": {object("Seed", "", "a", "spec: {backup: {secretRef: {namespace: garden, name: backup}}}"),
			seeing(seed), "correction older-fields"},
		"an expiry":        {expired + gardenlet, seeing(seed + gardenlet), "correction bootstrap-window"},
		"an enforced rule": {small, except(same, status{}, "-l !no-such-label"), "hardening"},
		"no metadata":      {small, except(same, status{}, "--subresource metadata"), "correction later-gardener"},
		"a dropped verb":   {small, except(same, status{}, ":seed:", "patch shoots", "-n garden-p;"), "unexplained "},
		"a new verb":       {small, except(same, allowed, ":seed:a", "patch secretbindings"), "unexplained "},
		"a new resource":   {small, except(same, allowed, "seed-", ":extension-", "watch novelties"), "unexplained "},
		"its subresource":  {small, except(same, allowed, "gardenadm", "novelties", "scale"), "unexplained "},
		"a kubeconfig":     {small, except(same, allowed, ":seed:a", "create", "adminkubeconfig"), "unexplained "},
		"any delete":       {small, except(same, allowed, ":seed:", "delete secrets"), "unexplained "},
		"an error":         {small, except(same, status{EvaluationError: "x"}, "novelties"), "unexplained error"},
		"all is refused":   {small, except(same, status{}), "unexplained , hardening, correction later-gardener"},
		"no shoot authorizer": {small, except(except(except(same, status{}, ":shoot:"), status{}, "gardenadm"), status{},
			"extension-shoot--"), ""},
	} {
		comparison := run(t, c.ours, c.garden)
		var causes []string
		for _, group := range comparison.Groups {
			if group.Sort == difference.Hardening {
				causes = append(causes, group.Sort)
			} else {
				causes = append(causes, group.Sort+" "+group.Name)
			}
		}
		if got := strings.Join(slices.Compact(causes), ", "); got != c.want ||
			(comparison.ExitCode() == 1) != strings.HasPrefix(c.want, difference.Unexplained) {
			t.Errorf("%s: got %q, want %q: %.600v", name, got, c.want, fmt.Sprint(comparison.Groups))
		}
		if gaps := fmt.Sprint(comparison.Coverage.Gaps); strings.Contains(gaps, "shoot authorizer") !=
			(name == "no shoot authorizer" || name == "all is refused") {
			t.Errorf("%s: the gaps are %s", name, gaps)
		}
	}
}

func TestEveryPermissionIsAskedAboutByEveryKindOfClient(t *testing.T) {
	asked := map[permission]bool{}
	s := newSampler(t.Context(), query.NewEvaluator(gardenOf(t, small)), nil, nil)
	for _, q := range s.draw(len(s.sorts)) {
		client, isClient := q.permission.authorizer.Identify(q.User, q.Groups)
		asked[q.permission] = isClient && client.Role == q.permission.role
	}
	for _, e := range endpoints.Authorizations {
		for _, g := range difference.Permissions(e.Authorizer) {
			unaskable := g.Subresource != "" && !slices.Contains([]string{"get", "create", "update", "patch", "delete"}, g.Verb)
			if !asked[permission{e.Authorizer, g.Role, g.Verb, groupResource(g.Resource), g.Subresource}] && !unaskable {
				t.Errorf("%s: nothing asks about %v", e.Name, g)
			}
		}
	}
}

func TestAMismatchThatPassesIsNoDifference(t *testing.T) {
	behind, current := standIn(gardenOf(t, seed+shoot("s"))), standIn(gardenOf(t, small))
	var asked sync.Map
	c := run(t, small, func(ctx context.Context, q query.Question) (status, error) {
		if _, again := asked.LoadOrStore(q.String(), true); again {
			return current(ctx, q)
		}
		return behind(ctx, q)
	})
	if len(c.Groups) > 0 || c.Settled == 0 || c.Agreed != c.Asked {
		t.Errorf("%d settled, and %d groups", c.Settled, len(c.Groups))
	}
}

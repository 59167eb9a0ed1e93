package rules_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

// covered is a thing that some case reached, and that case's verdict.
type covered struct {
	what    any
	allowed bool
}

func allCases(t *testing.T) (all []ruleCase) {
	for _, s := range scenarios(t) {
		all = append(all, s.Cases...)
	}
	return all
}

func TestEveryAdmissionEndpointHasAnAllowedAndARefusedCase(t *testing.T) {
	seen := map[covered]bool{}
	for _, name := range recorded.Names() {
		for _, c := range recorded.Read(t, name).Cases {
			seen[covered{c.Path, c.Want.Allowed}] = true
		}
	}
	for _, c := range allCases(t) {
		seen[covered{c.path(), strings.HasPrefix(c.Want, "allowed")}] = true
	}
	for _, e := range endpoints.Admissions {
		if !seen[covered{e.Path, true}] || !seen[covered{e.Path, false}] {
			t.Errorf("%s lacks a case", e.Path)
		}
	}
}

func TestEveryHardeningRuleHasACase(t *testing.T) {
	cases := allCases(t)
	for _, rule := range hardening.Rules {
		if !slices.ContainsFunc(cases, func(c ruleCase) bool {
			return c.Finding == rule.Name && (c.To == "") == rule.InAuthorizers
		}) {
			t.Errorf("%s lacks a case", rule.Name)
		}
	}
}

func TestEveryPermissionRowHasAnAllowedAndARefusedCase(t *testing.T) {
	seen := map[covered]bool{}
	note := func(garden *manifest.Snapshot, a *authorizer.Authorizer, review *authorizationv1.SubjectAccessReview) {
		spec, r := review.Spec, review.Spec.ResourceAttributes
		result := a.Decide(t.Context(), authorizer.World{Garden: garden.Garden, Live: garden, Now: time.Now()},
			&authorization.Request{User: spec.User, Groups: spec.Groups, Attributes: authorization.Attributes{
				Verb: r.Verb, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource, Namespace: r.Namespace,
				Name: r.Name, FieldSelector: r.FieldSelector, LabelSelector: r.LabelSelector,
			}})
		seen[covered{result.Row, result.Outcome == authorization.Allowed}], seen[covered{result.Special, true}] = true, true
	}
	for _, e := range endpoints.Authorizations {
		suite := recorded.Read(t, e.Name)
		garden, err := manifest.Load(manifest.FS(suite.Manifests(t)), logr.Discard())
		rig.Must(t, err)
		for _, row := range suite.Rows {
			for _, verb := range row.Verbs {
				note(garden, e.Authorizer, suite.Review(row, verb))
			}
		}
		for _, s := range scenarios(t) {
			garden := s.load(t).Snapshot
			for _, c := range s.Cases {
				if c.path() == e.Path {
					note(garden, e.Authorizer, c.review().(*authorizationv1.SubjectAccessReview))
				}
			}
		}
		checkRows(t, e.Authorizer, seen)
	}
}

func checkRows(t *testing.T, a *authorizer.Authorizer, seen map[covered]bool) {
	for i := range a.Rows {
		row := &a.Rows[i]
		if !seen[covered{row, true}] || !seen[covered{row, false}] {
			t.Errorf("the %s authorizer's row %s %s needs an allowed and a refused case in testdata/scenarios",
				a.Name, row.Resource, row.Role)
		}
		for j, special := range row.Specials {
			if !seen[covered{&row.Specials[j], true}] {
				t.Errorf("the %s authorizer's row %s lacks a case for: %s", a.Name, row.Resource, special.Description)
			}
		}
	}
}

func (c ruleCase) request(t *testing.T) *admission.Request {
	body, err := json.Marshal(c.review())
	rig.Must(t, err)
	request, err := admission.ParseReview(body)
	rig.Must(t, err)
	return request
}

func (c ruleCase) isSent(t *testing.T) bool {
	return slices.ContainsFunc(endpoints.Admissions, func(e *endpoints.Admission) bool {
		return e.Path == c.path() && e.Covers(&config.Config{}, c.request(t))
	})
}

func TestOurRegistrationsSendWhatARuleRefuses(t *testing.T) {
	for _, c := range allCases(t) {
		isRefused := c.Finding != "" || strings.HasPrefix(c.Want, "403") && strings.HasPrefix(c.Ask, "CREATE")
		if c.To != "" && c.To[0] != '/' && c.To != endpoints.ResourceSize && isRefused &&
			!c.isSent(t) && !c.isRefusedByThePolicy(t) {
			t.Errorf("no entry sends %v", c)
		}
	}
}

func (c ruleCase) isRefusedByThePolicy(t *testing.T) bool {
	c.To = endpoints.ClientWrites.Name
	garden := loadGarden(t)
	return c.isSent(t) && (c.Finding != "" ||
		strings.HasPrefix(observe(t, c, garden.Garden, garden, "hardening: {mode: enforce}").verdict, "403"))
}

// unrestricted says why an always-allowed create needs no restriction.
var unrestricted = map[string]string{
	"events":                        "an Event gives access to nothing, and expires",
	"gardenadm credentialsbindings": "the authorizer sees the namespace, and gardener-apiserver checks the reference",
	"gardenadm secretbindings":      "the authorizer sees the namespace, and gardener-apiserver checks the reference",
	"gardenadm workloadidentities":  "the authorizer sees the namespace, which is all that the restriction checks",
}

func TestEveryAlwaysAllowedCreateHasARegisteredRestriction(t *testing.T) {
	garden := loadGarden(t)
	for _, client := range []struct {
		authorizer *authorizer.Authorizer
		role       gardener.Role
		as         string
	}{
		{authorizer.Seed, gardener.Gardenlet, "a"}, {authorizer.Seed, gardener.Extension, "a's extension"},
		{authorizer.Shoot, gardener.Gardenlet, "root"}, {authorizer.Shoot, gardener.Extension, "root's extension"},
		{authorizer.Shoot, gardener.Gardenadm, "gardenadm"},
	} {
		for _, row := range client.authorizer.Rows {
			plural := row.Resource.Plural
			creates := slices.Contains(row.Always, "create") || slices.ContainsFunc(row.Specials,
				func(s authorizer.Special) bool { return slices.Contains(s.Verbs, "create") })
			if !creates || !row.Covers(client.role) || unrestricted[plural]+unrestricted[client.as+" "+plural] != "" {
				continue
			}
			c := ruleCase{As: client.as, To: client.authorizer.Name + "-restriction", Ask: "CREATE " + plural + " foreign/x"}
			verdict := observe(t, c, garden.Garden, garden, "").verdict
			isRestricted := c.isSent(t) && !strings.HasPrefix(verdict, "allowed") && !strings.HasSuffix(verdict, "unlisted")
			if !isRestricted && !c.isRefusedByThePolicy(t) {
				t.Errorf("%v: registered: %t; the verdict: %s", c, c.isSent(t), verdict)
			}
		}
	}
}

package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

// covered is a thing that some case reached, and that case's verdict.
type covered struct {
	what    any
	allowed bool
}

func TestEveryAdmissionEndpointHasAnAllowedAndARefusedCase(t *testing.T) {
	seen := map[covered]bool{}
	for _, name := range recorded.Names() {
		for _, c := range recorded.Read(t, name).Cases {
			seen[covered{c.Path, c.Want.Allowed}] = true
		}
	}
	for _, c := range readCases(t, "corrections", "versions") {
		seen[covered{c.path(), strings.HasPrefix(c.Want, "allowed")}] = true
	}
	for _, e := range endpoints.Admissions {
		if !seen[covered{e.Path, true}] || !seen[covered{e.Path, false}] {
			t.Errorf("%s lacks a case", e.Path)
		}
	}
}

func TestEveryHardeningRuleHasACase(t *testing.T) {
	cases := readCases(t, "hardening")
	for rule := range hardening.Defaults {
		if !slices.ContainsFunc(cases, func(c ruleCase) bool { return c.Finding == rule }) {
			t.Errorf("%s lacks a case", rule)
		}
	}
}

func TestEveryPermissionRowHasAnAllowedAndARefusedCase(t *testing.T) {
	cfg, _, err := config.Parse(nil, config.Overrides{Hardening: "audit"})
	rig.Must(t, err)
	for _, e := range endpoints.Authorizations {
		suite := recorded.Read(t, e.Name)
		snapshot, err := manifest.Load(manifest.FS(suite.Manifests(t)), logr.Discard())
		rig.Must(t, err)
		set, seen := endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard()).Unrecorded(), map[covered]bool{}
		note := func(r *authorization.Request, allowed bool) {
			result := set.Authorize(t.Context(), e.Authorizer, r)
			seen[covered{result.Row, allowed}], seen[covered{result.Special, allowed}] = true, true
		}
		for _, row := range suite.Rows {
			for _, verb := range row.Verbs {
				spec := suite.Review(row, verb).Spec
				a := spec.ResourceAttributes
				note(&authorization.Request{User: spec.User, Groups: spec.Groups, Attributes: authorization.Attributes{
					Verb: verb, Group: a.Group, Resource: a.Resource, Subresource: a.Subresource, Namespace: a.Namespace, Name: a.Name,
					FieldSelector: a.FieldSelector, LabelSelector: a.LabelSelector,
				}}, slices.Contains(row.Allowed, verb))
			}
		}
		checkRows(t, e.Authorizer, seen)
	}
}

func checkRows(t *testing.T, a *authorizer.Authorizer, seen map[covered]bool) {
	for i := range a.Rows {
		row := &a.Rows[i]
		if !seen[covered{row, true}] || !seen[covered{row, false}] {
			t.Errorf("the %s authorizer's row %s %s lacks a case", a.Name, row.Resource, row.Role)
		}
		for j, special := range row.Specials {
			if !seen[covered{&row.Specials[j], true}] {
				t.Errorf("the %s authorizer's row %s lacks a case for: %s", a.Name, row.Resource, special.Description)
			}
		}
	}
}

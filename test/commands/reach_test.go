package commands_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

type planned struct {
	query.Reach
	Plan  query.Plan
	Audit query.AuditLog
}

// steps gives the step of each credential of a plan, and fails if one is in two.
func steps(t *testing.T, plan query.Plan) (step map[string]int, credentials map[string]*query.Credential) {
	step, credentials = map[string]int{}, map[string]*query.Credential{}
	add := func(number int, all ...*query.Credential) {
		for _, c := range all {
			name := query.Describe(c.Vertex)
			if step[name] != 0 {
				t.Errorf("%s is in the steps %d and %d", name, step[name], number)
			}
			step[name], credentials[name] = number, c
		}
	}
	for _, access := range plan.Access {
		for _, v := range slices.Concat(access.BootstrapTokens, access.ServiceAccounts) {
			add(1, &query.Credential{Vertex: v})
		}
	}
	add(1, plan.OtherTokens...)
	add(2, plan.Shared...)
	for _, project := range plan.Projects {
		add(3, project.Credentials...)
	}
	for _, shoot := range plan.Shoots {
		add(4, shoot.Credentials...)
	}
	return step, credentials
}

func expectSteps(t *testing.T, plan query.Plan, want map[string]int) map[string]*query.Credential {
	t.Helper()
	step, credentials := steps(t, plan)
	for name, number := range want {
		if step[name] != number {
			t.Errorf("%s is in step %d, want %d", name, step[name], number)
		}
	}
	return credentials
}

func TestAPlanHasEveryCredentialOnceWithTheSeedsOfWhoCan(t *testing.T) {
	gardens := []fs.FS{recorded.Read(t, "seed-authorizer").Manifests(t), recorded.Read(t, "shoot-authorizer").Manifests(t)}
	for seed := range uint64(4) {
		gardens = append(gardens, randomGarden(seed))
	}
	compared := 0
	for _, garden := range gardens {
		set := open(t, manifest.FS(garden), "enforce")
		for _, who := range gardenlets(t, set) {
			plan, err := query.NewEvaluator(set).Plan(t.Context(), who.reach, nil)
			rig.Must(t, err)
			step, _ := steps(t, *plan)
			for _, v := range who.reach.Credentials {
				if step[query.Describe(v)] == 0 {
					t.Errorf("the plan for %s lacks %s", who.name, v)
				}
			}
			for i, c := range plan.Shared {
				audience, err := query.NewEvaluator(set).WhoCan(t.Context(), query.ActionOn("get", c.Vertex))
				rig.Must(t, err)
				if compared++; !slices.Equal(c.Seeds, audience.Seeds) || i > 0 && len(c.Seeds) > len(plan.Shared[i-1].Seeds) {
					t.Errorf("%s, number %d for %s, has the seeds %v; who-can has %v", c.Vertex, i, who.name, c.Seeds, audience.Seeds)
				}
			}
		}
	}
	if compared < 20 {
		t.Errorf("only %d shared credentials", compared)
	}
}

// logins are what the sample lacks of a first step, and a Secret that Gardener copies to two seeds.
var logins = object("ServiceAccount", "name: extension-dns, namespace: seed-aws-eu", "") +
	object("ServiceAccount", "name: extension-dns, namespace: seed-aws-eu-2", "") +
	object("ServiceAccount", "name: extension-dns, namespace: seed-gcp-us", "") +
	object("Secret", "name: internal-domain, namespace: seed-aws-eu-2", "") +
	object("Secret", "name: internal-domain, namespace: seed-gcp-us", "") +
	object("Secret", "name: bootstrap-token-abcdef, namespace: kube-system", "")

var stepsOfAWS = map[string]int{
	"ServiceAccount seed-aws-eu/extension-dns": 1, "ServiceAccount seed-aws-eu-2/extension-dns": 1,
	"Secret kube-system/bootstrap-token-abcdef": 1,
	"Secret garden/internal-domain":             2, "Secret garden/chart-registry": 2, "Secret garden/backup-aws-eu": 2,
	"Secret garden-research/archive-credentials": 2, // its Shoot is moving from gcp-us
	"Secret garden-shop/aws-credentials":         3, "Secret garden-shop/checkout.ssh-keypair": 4,
	"ServiceAccount seed-gcp-us/extension-dns": 0, "Secret garden-research/gcp-credentials": 0,
}

func TestThePlansSteps(t *testing.T) {
	term := newTerminal(t)
	term.write("logins.yaml", logins)
	reach := "gac reach --garden logins.yaml --garden " + controlplane.Root() + "/internal/source/sample/garden"
	var got planned
	term.decode(reach+" --seed aws-eu", &got)
	domain := expectSteps(t, got.Plan, stepsOfAWS)["Secret garden/internal-domain"]
	if !domain.Copied || !slices.Equal(domain.Seeds, []string{"aws-eu", "aws-eu-2", "gcp-us"}) ||
		len(got.Plan.Shoots) != 4 {
		t.Errorf("got %+v, and %d Shoots", domain, len(got.Plan.Shoots))
	}
	got = planned{}
	term.decode(reach+" --seed aws-eu-2", &got) // that its parent may read a credential does not make it a shared one
	expectSteps(t, got.Plan,
		map[string]int{"Secret garden-shop/dns-credentials": 3, "Secret garden-shop/aws-credentials": 2})
	term.expect(reach+" --seed aws-eu", 0, "may not exist", "!garden-shop/debugging")
	term.expect(reach+" --seed aws-eu --objects", 0, "1. Cut access", "garden-shop/debugging")
}

func TestThePlansCommandsQuoteNames(t *testing.T) {
	term := newTerminal(t)
	term.write("m.yaml", object("Shoot", `name: "a; touch b", namespace: garden`, "spec: {seedName: a}"))
	term.expect("gac reach --seed a --garden m.yaml", 0, "annotate shoot 'a; touch b' ")
}

// auditLine is a line of kube-apiserver's audit log. A user without a colon is a seed's gardenlet.
func auditLine(user, verb, uri string, code int) string {
	if !strings.Contains(user, ":") {
		user = gardener.SeedUserPrefix + user
	}
	line, _ := json.Marshal(map[string]any{"stage": "ResponseComplete", "verb": verb, "requestURI": uri,
		"user":           map[string]any{"username": user, "groups": query.UsualIdentity(user).Groups},
		"responseStatus": map[string]any{"code": code}, "requestReceivedTimestamp": "2026-01-02T03:04:05Z"})
	return string(line) + "\n"
}

func TestTheAuditLogMarksWhatWasReadAndWritten(t *testing.T) {
	const shop, research = "/api/v1/namespaces/garden-shop/secrets", "/api/v1/namespaces/garden-research/secrets"
	term := newTerminal(t)
	term.write("1.log", auditLine("aws-eu", "get", shop+"/aws-credentials", 200)+
		auditLine("aws-eu", "get", shop+"/edge-credentials", 403)+
		auditLine("gcp-us", "get", shop+"/policy-engine", 200)+
		auditLine("system:serviceaccount:seed-aws-eu:any", "get", shop+"/since-deleted", 200)+"{cut\n")
	term.write("2.log", auditLine("aws-eu-2", "patch", shop+"/dns-credentials", 200)+
		auditLine("aws-eu", "list", research, 200)+
		auditLine("aws-eu", "update", "/apis/core.gardener.cloud/v1beta1/seeds/aws-eu", 200))
	const reach = "gac reach --seed aws-eu --sample --audit-log 1.log --audit-log - < 2.log"
	var got planned
	term.decode(reach, &got)
	credentials := expectSteps(t, got.Plan, map[string]int{"Secret garden-shop/edge-credentials": 0})
	for name, want := range map[string]string{
		"garden-shop/aws-credentials": "get", "garden-shop/since-deleted": "get", "garden-shop/dns-credentials": "patch",
		"garden-research/gcp-credentials": "list", "garden-research/archive.monitoring": "list",
		"garden-shop/policy-engine": "",
	} {
		c := credentials["Secret "+name]
		if c == nil || (c.Use == nil) != (want == "") ||
			c.Use != nil && (!slices.Equal(c.Use.Verbs, []string{want}) || c.Use.Wrote != (want == "patch")) ||
			c.Outside != (name == "garden-shop/since-deleted" || name == "garden-research/gcp-credentials") {
			t.Errorf("%s: got %+v, want %q", name, c, want)
		}
	}
	if got.Audit.Requests != 6 || got.Audit.Refused != 1 || len(got.Audit.Writes) != 2 {
		t.Errorf("got %+v", got.Audit)
	}
	term.expect(reach, 0, "1 line of 1.log could not be read", "WRITTEN (patch)", "seeds: update of aws-eu",
		"archive.monitoring READ", "not in the audit log")
	term.expect("gac reach --shoot garden-shop/edge --sample --audit-log 1.log", 0, "no request of this client")
	term.expect("gac reach --seed aws-eu --sample --audit-log 2.log", 0, "no get of a Secret")
	term.expect("gac reach --seed aws-eu --sample --audit-log absent.log", 2, "absent.log")
	term.expect("gac reach --sample --audit-log 1.log", 2, "say who asks")
}

func TestWithoutASeedReachRanks(t *testing.T) {
	var got query.Ranking
	newTerminal(t).decode("gac reach --sample", &got)
	var seeds []string
	for _, seed := range got.Seeds {
		seeds = append(seeds, fmt.Sprint(seed.Name, " ", seed.Secrets, " ", seed.Shoots, " ", seed.Projects))
	}
	if !slices.Equal(seeds, []string{"aws-eu 28 4 3", "gcp-us 16 2 1", "aws-eu-2 15 2 2"}) ||
		len(got.Secrets[0].Seeds) != 3 ||
		!slices.IsSortedFunc(got.Secrets, func(a, b *query.Credential) int { return len(b.Seeds) - len(a.Seeds) }) {
		t.Errorf("got %v and %+v", seeds, got.Secrets)
	}
}

func TestReachSaysWhichRulesAreNotEnforced(t *testing.T) {
	term := newTerminal(t)
	for _, rule := range hardening.Rules {
		term.write("config.yaml", configHeader+"hardening: {mode: enforce, rules: {"+string(rule.Name)+": audit}}")
		var got planned
		term.decode("gac reach --seed aws-eu --sample --config config.yaml", &got)
		if len(got.Unenforced) != 1 || got.Unenforced[0].Rule != string(rule.Name) || got.Unenforced[0].LeavesOpen == "" {
			t.Errorf("%s: got %+v", rule.Name, got.Unenforced)
		}
	}
	term.write("config.yaml", configHeader+
		"hardening: {mode: enforce, exceptions: [{rule: related-deletes, user: '*-eu'}]}")
	term.expect("gac reach --seed aws-eu --sample --config config.yaml", 0, "open only to *-eu", "other tenants' included")
	term.expect("gac reach --seed aws-eu --sample --hardening audit", 0, "Not all hardening rules", "related-deletes  ",
		"!may only be read")
	term.expect("gac reach --seed aws-eu --sample", 0, "!not enforced", "rests on the write policy",
		"garden-shop/aws-credentials  may only be read")
}

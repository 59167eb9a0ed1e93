package commands_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

func TestExplainGivesTheRestrictionsVerdict(t *testing.T) {
	term := newTerminal(t)
	for _, mode := range []string{"audit", "enforce"} {
		explain := "gac explain --sample --hardening " + mode
		const keypair = " create secret checkout.monitoring -n garden-shop"
		term.expect(explain+keypair+" --seed gcp-us", 1, "Refused in admission", "not-own", "Seeds that may: aws-eu\n")
		term.expect(explain+keypair+" --seed aws-eu", 0, "Admission also judges what the object holds")
		term.expect(explain+keypair+" --shoot garden-shop/edge", 1, "Refused in admission",
			"does not belong to garden-shop/edge")
		term.expect(explain+" update seed aws-eu-2 --seed aws-eu", 1, "Refused")
		term.expect(explain+" update seed aws-eu-2 --subresource status --seed aws-eu", map[string]int{"enforce": 1}[mode])
		term.expect(explain+" patch seed aws-eu --seed aws-eu", 0, "Allowed:")
		term.expect(explain+" create backupbucket new --seed aws-eu", 0, "but admission decides", "!Allowed")
		term.expect(explain+" create secret -n garden --seed aws-eu", 0, "but admission decides", "!Allowed")
		term.expect("gac who-can --sample --hardening "+mode+keypair, 0, "1 seed and 1 shoot", "!gcp-us")
	}
	term.expect("gac explain --sample --hardening audit create secret aws-credentials -n garden-shop --seed gcp-us", 1,
		"ends with AlreadyExists")
}

// A refusal by name must hold for every object of that name, so none may contradict a recorded allow.
func TestARefusalByNameNeverContradictsARecordedVerdict(t *testing.T) {
	refused := 0
	for _, name := range []string{"seed-restriction", "shoot-restriction"} {
		suite := recorded.Read(t, name)
		set := open(t, manifest.FS(suite.Manifests(t)), "audit")
		for _, c := range suite.Cases {
			r, err := admission.ParseReview([]byte(c.Review))
			rig.Must(t, err)
			e, err := query.NewEvaluator(set).Explain(t.Context(), query.Question{
				Identity: query.Identity{User: r.User, Groups: r.Groups},
				Action: query.Action{Verb: strings.ToLower(string(r.Operation)), Group: r.Resource.Group,
					Resource: r.Resource.Resource, Subresource: r.SubResource, Namespace: r.Namespace, Name: r.Name},
			})
			rig.Must(t, err)
			if e.Admission != nil && e.Admission.Endpoint == name && !e.Allowed && e.Reason != rule.AlreadyExists {
				if refused++; c.Want.Allowed {
					t.Errorf("%s: refused for %+v", c.Name, e.Admission)
				}
			}
		}
	}
	if refused < 50 {
		t.Errorf("only %d cases were refused", refused)
	}
}

func TestExplainTakesAnAdmissionRefusal(t *testing.T) {
	term := newTerminal(t)
	explain := func(webhook, message string) string {
		return fmt.Sprintf(`gac explain --error 'Error from server: admission webhook "%s" denied the request: %s'`,
			webhook, message)
	}
	const restriction, notOwn = "seed-restriction.gardener.cloud", "Secret garden-shop/checkout.monitoring does not belong"
	term.expect(explain(restriction, notOwn+" to gcp-us")+" --sample", 1, "a create by the gardenlet is assumed",
		"Seeds that may: aws-eu")
	term.expect(explain(restriction, notOwn+" to aws-eu")+" --sample", 1, "allowed now")
	term.expect(explain("audit-policies.gardener.cloud", `level "Everything" is unknown`), 1,
		"Refused in admission by audit-policies", `level "Everything" is unknown`, "check -f")
	term.expect(explain("validate.kyverno.svc", "no"), 2, "not one of this controller's")
	term.expect(`gac explain --error 'failed calling webhook "audit-policies.gardener.cloud": EOF'`, 2, "got no answer")
}

func TestExplainTakesTheServersOwnLog(t *testing.T) {
	term, gardenlet := newTerminal(t), rig.Gardenlet("gcp-us")
	list := rig.AccessReview(gardenlet, "list", gardener.Shoots, "", "")
	list.Spec.ResourceAttributes.LabelSelector = &authorizationv1.LabelSelectorAttributes{
		Requirements: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "In", Values: []string{"b"}}}}
	for _, format := range []string{"json", "text"} {
		var log bytes.Buffer
		set := open(t, sample.Garden(), "audit")
		server := rig.InProcess(endpoints.New(set.Config, set.Garden, set.Live, telemetry.SetupLog(&log, "info", format)).
			Handler(nil))
		expect := func(texts ...string) {
			t.Helper()
			term.write("log", log.String())
			term.expect("gac explain --sample --error - < log", 1, texts...)
			log.Reset()
		}
		server.Authorize(t, rig.SeedAuthorizer, list)
		expect("Refused: list shoots.core.gardener.cloud -l a in (b)\n", "selector-missing")
		server.May(t, "gcp-us", "get", gardener.Secrets, "garden-shop", "aws-credentials")
		expect("Refused: get secrets aws-credentials -n garden-shop\n", "seed:gcp-us")
		server.Admit(t, "/webhooks/admission/seedrestriction",
			rig.AdmissionReview(gardenlet, rig.Object(gardener.Secrets, "garden-shop", "checkout.monitoring"), nil))
		expect("Refused in admission: create secrets checkout.monitoring", "Seeds that may: aws-eu")
		server.Admit(t, "/webhooks/validate-namespace-deletion",
			rig.AdmissionReview(rig.User{Username: "ann"}, nil, rig.Object(gardener.Namespaces, "", "garden-shop")))
		expect("Refused in admission: delete namespaces garden-shop", "validate-namespace-deletion", "the text's own verdict")
	}
}

func TestWhoCanIncludesExtensions(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac who-can get secret"+credentials, 0, "seed-aws-eu:extension-*", "!seed-gcp-us", "!extension-shoot")
	term.expect("gac who-can get secret edge-credentials -n garden-shop --sample", 0,
		"garden-shop:extension-shoot--edge--*")
	term.expect("gac who-can delete lease l -n seed-gcp-us --sample", 0, "No gardenlet", "seed-gcp-us:extension-*")
	term.write("m.yaml", object("ServiceAccount", "name: extension-dns, namespace: seed-a", "")+
		object("ServiceAccount", "name: default, namespace: seed-a", ""))
	term.expect("gac who-can get secret s -n seed-a --garden m.yaml", 0, "seed-a:extension-dns", "!default", "!*")
}

func TestASubresourceIsNotTakenForAName(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac who-can update shoots/status -n garden-shop --sample", 0, "--subresource status", "add a name")
	term.expect("gac explain update shoots/status checkout -n garden-shop --seed aws-eu --sample", 0,
		"checkout -n garden-shop --subresource status")
	term.expect("gac who-can get secret/token -n garden-shop --sample", 0, "!subresource")
}

func TestAGarbledQuestionGetsNoVerdict(t *testing.T) {
	term := newTerminal(t)
	for question, want := range map[string]string{
		"get secret dns-creds -n garden-shop":                     "Nothing in the garden refers to",
		"delete secret dns-cerdentails -n garden-shop":            "Nothing in the garden refers to",
		"delete secret AWS-credentials -n garden-shop":            `did you mean "garden-shop/aws-credentials"?`,
		"get secret dns-credentials -n garden-research":           `did you mean "garden-shop/dns-credentials"?`,
		"create secret checkout.monitoring -n garden-shp":         `did you mean "garden-shop/checkout.monitoring"?`,
		"get seed aws-eu -n garden":                               "no Seed is in one",
		"get secret -n garden-shop":                               "add a name",
		"read secret dns-credentials -n garden-shop":              "ones: get, list",
		"patch shoot checkout -n garden-shop --subresource staus": `did you mean "status"?`,
		"patch shoots/stauts checkout -n garden-shop":             "binding, finalizers",
		"get secret dns-credentials -n garden-shop --seed other":  `no Seed "other"`,
	} {
		explain := "gac explain --sample --seed aws-eu " + question
		term.expect(explain, 2, want, "!Allowed", "!Refused")
		if got := term.run(explain + " --exact"); got.code > 1 {
			t.Errorf("%s cannot be asked as typed: %+v", question, got)
		}
	}
	for _, object := range []string{"secret garden-shop/dns-credentials", "secret/garden-shop/dns-credentials",
		"secret 'Secret garden-shop/dns-credentials' -n garden-shop"} {
		term.expect("gac explain --sample --seed aws-eu get "+object, 0, "get secrets dns-credentials -n garden-shop\n")
	}
	term.expect("gac explain --sample --seed aws-eu get secret garden-shop/dns-credentials -n garden", 2, "given twice")
	term.write("m.yaml", object("Shoot", "name: s, namespace: garden", "spec: {seedName: a}"))
	term.expect("gac explain --garden m.yaml --seed a get secret x -n garden", 2, "The manifests hold no",
		"secretbindings")
}

func TestADeleteOfAnAbsentObjectEndsWithNotFound(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac explain delete secret gone -n garden-shop --seed gcp-us --sample --exact", 0,
		"Authorized, but not found", "Nothing in the garden refers to", "calls no webhook", "!Refused")
	term.expect("gac explain delete secret unused -n garden-shop --seed gcp-us --sample", 1, "Refused")
}

func TestExplainKnowsEveryWebhookOfOurs(t *testing.T) {
	term := newTerminal(t)
	explain := func(name, message string) string {
		return fmt.Sprintf(`gac explain --error 'admission webhook "%s.gardener.cloud" denied the request: %s'`,
			name, message)
	}
	for name, endpoint := range map[string]string{
		"client-writes": "client-writes", "quarantine": "client-writes", "validate-resource-size": "validate-resource-size",
		"seed-restriction-additions": "seed-restriction", "shoot-restriction-additions": "shoot-restriction",
		"self-hosted-shoot-extension-serviceaccounts": "shoot-service-accounts",
		"finalizer-restriction":                       "finalizer-restriction",
	} {
		term.expect(explain(name, "no"), 1, "Refused in admission by "+endpoint)
	}
	term.expect(explain("client-writes", "hardening rule own-objects: Seed a does not belong to b"), 1,
		"hardening-own-objects", "The rule own-objects prevents")
	term.expect(explain("quarantine", authorizer.InQuarantine), 1, "quarantined", gardener.QuarantineLabel)
	term.expect(`gac explain --error 'admission webhook "quarantine.example.org" denied the request: no'`, 2, "not one of")
}

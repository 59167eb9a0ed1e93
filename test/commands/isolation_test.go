package commands_test

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/pkg/graph"
	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

var sampleAnd = " --garden " + controlplane.Root() + "/internal/source/sample/garden --garden more.yaml"

func TestGrantsCountInReachAndWhoCan(t *testing.T) {
	term := newTerminal(t)
	term.write("more.yaml",
		object("Secret", "name: annotated, namespace: garden, annotations: {garden-admission/allowed-seeds: gcp-us}", "")+
			object("Secret", "name: domain, namespace: garden, labels: {gardener.cloud/role: default-domain}", "")+
			object("Secret", "name: plain, namespace: garden", "")+`---
{apiVersion: seedmanagement.gardener.cloud/v1alpha1, kind: Gardenlet, metadata: {name: gcp-us, namespace: garden},
 spec: {config: {apiVersion: gardenlet.config.gardener.cloud/v1alpha1, kind: GardenletConfiguration,
 seedConfig: {spec: {
  resources: [{name: r, resourceRef: {apiVersion: v1, kind: Secret, name: templated}}],
  dns: {provider: {credentialsRef: {apiVersion: security.gardener.cloud/v1alpha1, kind: WorkloadIdentity,
   name: templated, namespace: garden}}}}}}}}`)
	reaches := map[string]*query.Reach{"aws-eu": {}, "aws-eu-2": {}, "gcp-us": {}}
	for seed, reach := range reaches {
		term.decode("gac reach --seed "+seed+sampleAnd, reach)
	}
	for _, c := range []struct {
		question, kind, name string
		seeds                []string
	}{
		{"get secret", "Secret", "annotated", []string{"gcp-us"}},
		{"get secret", "Secret", "domain", []string{"aws-eu", "aws-eu-2", "gcp-us"}},
		{"get secret", "Secret", "templated", []string{"gcp-us"}},
		{"get secret", "Secret", "plain", nil},
		{"get wi", "WorkloadIdentity", "templated", []string{"gcp-us"}},
		{"create wi/token", "WorkloadIdentity", "templated", []string{"gcp-us"}},
	} {
		var audience query.Audience
		term.decode("gac who-can -n garden "+c.question+" "+c.name+sampleAnd, &audience)
		if !slices.Equal(audience.Seeds, c.seeds) ||
			slices.ContainsFunc(audience.Gardenlets, func(g query.Grounds) bool { return g.Reason != query.Granted }) {
			t.Errorf("who-can %s %s: got %+v", c.question, c.name, audience.Gardenlets)
		}
		object := graph.Vertex{Kind: c.kind, Namespace: "garden", Name: c.name}
		for seed, reach := range reaches {
			listed := slices.ContainsFunc(reach.Objects, func(r query.Reached) bool {
				return r.Vertex == object && r.Granted && slices.Contains(r.Verbs, strings.Fields(c.question)[0])
			})
			if want := slices.Contains(c.seeds, seed); listed != want || slices.Contains(reach.Credentials, object) != want {
				t.Errorf("reach of %s lists %s: %t, and has the credentials %v", seed, object, listed, reach.Credentials)
			}
		}
	}
	term.expect("gac who-can update secret annotated -n garden"+sampleAnd, 0, "No gardenlet")
	term.expect("gac who-can update secret annotated -n garden --hardening audit"+sampleAnd, 0, "gcp-us  granted")
	term.expect("gac explain get secret annotated -n garden --seed gcp-us"+sampleAnd, 1, "holds only for now")
}

var quarantine = object("Namespace", "name: seed-aws-eu, labels: {garden-admission/quarantine: 'true'}", "")

func TestAQuarantineIsSaid(t *testing.T) {
	term := newTerminal(t)
	term.write("more.yaml", quarantine)
	const question = " get secret dns-credentials -n garden-shop"
	term.expect("gac explain --seed aws-eu"+question+sampleAnd, 1, "In quarantine: aws-eu.", "quarantined",
		"none is asked, because this client is in quarantine",
		"garden-admission/quarantine is removed from the Namespace seed-aws-eu")
	term.expect("gac who-can"+question+sampleAnd, 0, "In quarantine: aws-eu.", "1 seed", "aws-eu-2  path-found")
}

func TestAQuarantineChangesOnlyThePlansFirstLines(t *testing.T) {
	const label = "  kubectl label namespace %s garden-admission/quarantine=true"
	term := newTerminal(t)
	var before, after planned
	unlabelled := object("Namespace", "name: seed-aws-eu", "")
	for labels, got := range map[string]*planned{unlabelled: &before, quarantine: &after} {
		term.write("more.yaml", labels)
		term.decode("gac reach --seed aws-eu"+sampleAnd, got)
		done := map[*planned]string{&after: "  # done"}[got]
		term.expect("gac reach --seed aws-eu"+sampleAnd, 0,
			"whatever you rotate\n"+fmt.Sprintf(label+done+"\n"+label+"\n", "seed-aws-eu", "seed-aws-eu-2"))
	}
	if !after.Plan.Access[0].Quarantined || after.Plan.Access[1].Quarantined {
		t.Errorf("got %+v", after.Plan.Access)
	}
	after.Plan.Access[0].Quarantined, after.Omissions = false, before.Omissions
	if !reflect.DeepEqual(before, after) {
		t.Errorf("without the label:\n%+v\nwith it:\n%+v", before, after)
	}
}

func TestWithOnlyTheGuardAQuarantinedClientsReadsGoOn(t *testing.T) {
	ours := &endpoints.Description{}
	for running, readsGoOn := range map[endpoints.Running]bool{{Guard: ours}: true, {Guard: ours, Server: ours}: false} {
		set := open(t, func(visit func(manifest.Document) error) error {
			return cmp.Or(sample.Garden()(visit), rig.YAML(quarantine)(visit))
		}, "enforce")
		set.Running = &running
		shoot := graph.Vertex{Kind: "Shoot", Namespace: "garden-shop", Name: "checkout"}
		for verb, want := range map[string]bool{"get": readsGoOn, "patch": false} {
			action := query.ActionOn(verb, shoot)
			e, err := query.NewEvaluator(set).Explain(t.Context(),
				query.Question{Identity: query.IdentityOf(gardener.ByLabel("aws-eu")), Action: action})
			rig.Must(t, err)
			audience, err := query.NewEvaluator(set).WhoCan(t.Context(), action)
			rig.Must(t, err)
			if e.Allowed != want || slices.Contains(audience.Seeds, "aws-eu") != want {
				t.Errorf("%+v, %s: explain says %t, and who-can %v", running, verb, e.Allowed, audience.Seeds)
			}
			for _, caveats := range [][]string{e.Caveats, audience.Caveats} {
				if strings.Contains(caveats[0], "their reads go on") != readsGoOn {
					t.Errorf("%+v, %s: the caveats are %q", running, verb, caveats)
				}
			}
		}
	}
}

func TestTheSettingsConfigMapApplies(t *testing.T) {
	term := newTerminal(t)
	settings := func(text string) string {
		return object("ConfigMap", "name: garden-admission, namespace: kube-system", "data: {config.yaml: \""+text+"\"}")
	}
	const list = "gac explain list shoots -l '!x' --seed aws-eu"
	term.write("more.yaml", settings("hardening: {rules: {pinned-selectors: audit}}"))
	term.expect(list+sampleAnd, 0, "pinned-selectors will refuse")
	term.expect(list+" --sample --config more.yaml", 0, "pinned-selectors will refuse")
	term.write("strict.yaml", settings("hardening: {mode: enforce}"))
	term.expect(list+sampleAnd+" --config strict.yaml", 1, "hardening-pinned-selectors")

	term.write("more.yaml", settings("hardening: {rules: {pinned-selectors: adit}}"))
	term.expect(list+sampleAnd+" --hardening=audit 2> /dev/null", 1, "kube-system/garden-admission is broken", "adit")
	term.expect(list+" --sample --config more.yaml", 2, "the settings ConfigMap is broken", "adit")

	const extension = "system:serviceaccount:seed-aws-eu:extension-dns"
	patch := "gac explain patch secret dns-credentials -n garden-shop --sample --config more.yaml --as " + extension +
		"-x7k2p --as-group system:serviceaccounts --as-group system:serviceaccounts:seed-aws-eu"
	term.write("more.yaml", settings("hardening: {exceptions: [{rule: read-only-references, user: '"+extension+"'}]}"))
	term.expect(patch, 1, "exception for "+extension+" does not match")
	term.write("more.yaml", settings("hardening: {exceptions: [{rule: read-only-references, user: '"+extension+"-*'}]}"))
	term.expect(patch, 0, "!does not match")
}

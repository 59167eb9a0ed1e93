package bounds_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

var times = strings.Repeat

// numbered repeats a format with a rising number.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// costliest lists the dearest known requests that are within the limits, or just past them.
func costliest() map[string]request {
	const size = "validate-resource-size"
	object := func(members, old string) request {
		return update(size, member, "example.org/v1", "Thing", members, old)
	}
	released := func(members string) request {
		return object(`"metadata":{"finalizers":[]},`+members, `"metadata":{"finalizers":["a"]},`+members)
	}
	finalizers, labels := numbered(`"%x",`, 350_000), `"labels":{`+numbered(`"%x":"",`, 250_000)+`"z":""}`
	expressions := func(count int) string {
		return "jwt:\n- claimValidationRules:\n" + numbered("  - expression: claims.a%d == 'x'\n", count)
	}
	nested := func(inside string) string { return times("[", 8000) + inside + times("]", 8000) }
	references := `"spec":{"resources":[` +
		numbered(`{"resourceRef":{"apiVersion":"v1","kind":"Secret","name":"%x"}},`, 45_000) + "{}]}"
	byGardenlet := func(path, groupVersion, kind, members, old string) request {
		return update(path, gardenlet, groupVersion, kind, members, old)
	}
	const core = "core.gardener.cloud/v1beta1"
	cases := map[string]request{
		"isolation/new references": byGardenlet("audit-policies", core, "Shoot", references, `"spec":{}`),
		"isolation/old references": byGardenlet("audit-policies", core, "Shoot", references, references),
		"isolation/empty references": byGardenlet("audit-policies", core, "Shoot",
			`"spec":{"resources":[`+times(`{"name":"","resourceRef":{"kind":"","name":""}},`, 60_000)+"{}]}", `"spec":{}`),
		"isolation/labels": byGardenlet("admission/clientwrites", "/v1", "Secret",
			`"metadata":{`+labels+"}", `"metadata":{"finalizers":["a"],`+labels+"}"),
		"isolation/provider config": byGardenlet("admission/seedrestriction", core, "BackupBucket",
			`"spec":{"seedName":"a","providerConfig":{`+numbered(`"%x":5e-324,`, 190_000)+`"z":1}}`, `"spec":{"seedName":"a"}`),
		"finalizers/finalizers": update("finalizer-restriction", member, "/v1", "Secret",
			`"metadata":{"finalizers":[`+finalizers+`"y"]}`, `"metadata":{"finalizers":[`+finalizers+`"z"]}`),

		"kubeconfig/users":     kubeconfig.with("users:\n" + numbered("- name: u%d\n", 24_900)),
		"kubeconfig/offenders": kubeconfig.with("users:\n" + numbered("- {name: u%d,user: {as: x}}\n", 7_000)),
		"kubeconfig/one name":  kubeconfig.with("users:\n" + times("-\n", 49_900)),
		"audit/rules":          auditPolicy.with("rules:\n" + times("- level: None\n", 24_900)),
		"audit/mistakes":       auditPolicy.with("rules:\n" + times("-\n", 49_900)),
		"audit/groups":         auditPolicy.with("rules:\n- resources:\n" + times("  - group: _\n", 24_900)),
		"audit/repeated keys":  auditPolicy.with(times("rules:\n", 49_900)),

		"authentication/expressions": authentication.with(expressions(20_000)),
		"authentication/both":        authentication.with(expressions(3000) + "x: [" + times("5e-324,", 14_000) + "]"),
		"authentication/issuers":     authentication.with("jwt:\n" + times("-\n", 49_900)),
		"authentication/extra": authentication.with("jwt:\n- claimMappings:\n    extra:\n" +
			times("    -\n", 49_900)),
		"authentication/literals": authentication.with("jwt:\n- claimValidationRules:\n  - expression: 1 in [" +
			times("1,", 20_000) + "]"),
		"authorization/mistakes": authorization.with("authorizers:\n" +
			times("- {type: Webhook,name: a,webhook: {}}\n", 6_000)),
		"authorization/expressions": authorization.with("authorizers:\n" + times("- type: Webhook\n  name: a\n  webhook:\n"+
			"    matchConditions:\n"+numbered("    - expression: request.user == '%d'\n", 64), 300)),

		"shoot/workers": shootWith(`"provider":{"workers":[` + times("{},", 24_900) + "{}]}"),
		"shoot/quantities": shootWith(`"provider":{"workers":[{"kubernetes":{"kubelet":{"kubeReserved":{` +
			times(`"cpu":"1e-999",`, 12_000) + `"pid":1}}}}]}`),
		"shoot/resources":   shootWith(`"resources":[` + numbered(`{"name":"%x","resourceRef":{}},`, 90_000) + "{}]"),
		"gardenlet/volumes": gardenletWith(`"deployment":{"additionalVolumes":[` + times(`{"name":"a"},`, 16_000) + "{}]}"),
		"gardenlet/numbers": gardenletWith(`"config":{"a":[` + times("5e-324,", 16_600) + "1]}"),

		"size/members": released(numbered(`"%x":1,`, 300_000) + `"z":1`),
		"size/numbers": released(`"spec":[` + times("5e-324,", 440_000) + "1]"),
		"size/decoded": released(`"spec":[` + times("5.0e-324,", 16_500) + "1]"),
		"size/depth":   released(`"spec":[` + times(nested("")+",", 190) + "1]"),
		"size/labels":  object(`"metadata":{`+labels+"}", `"metadata":{"finalizers":["a"],`+labels+"}"),
		"size/finalizers": object(`"metadata":{"finalizers":[`+finalizers+`"y"]}`,
			`"metadata":{"finalizers":["z","y",`+finalizers+`"z"]}`),
		"labels/labels": update("sync-provider-secret-labels", member, "/v1", "Secret",
			`"metadata":{`+labels+"}", `"data":{}`),

		"authorizer/selector": {"/webhooks/auth/seed", `{"spec":{"user":"gardener.cloud:system:seed:a",` +
			`"groups":["gardener.cloud:system:seeds"],"resourceAttributes":{"verb":"list","group":"core.gardener.cloud",` +
			`"resource":"shoots","labelSelector":{"requirements":[{"key":"a","operator":"In","values":[` +
			times(`"a",`, 250_000) + `"a"]}]}}}}`},
	}
	for _, document := range []documentType{kubeconfig, auditPolicy, authentication, authorization} {
		for name, text := range map[string]string{
			"keys":         "x: {" + numbered("k%d,", 49_900) + "}",
			"mappings":     "x:\n" + times("- ? a\n", 24_900),
			"numbers":      "x: [" + times("5e-324,", 16_600) + "]",
			"digits":       "x: " + times("1", 1_000_000),
			"escapes":      "x: " + times("<", 1_000_000),
			"comments":     "x:\n" + times("- ", 9000) + "x\n" + times("#\n #\n", 999) + "#&*",
			"depth":        "x:\n" + times(times("- ", 8000)+nested("")+"\n", 3),
			"aliases":      "x: &x [" + times("a: b,", 7_500) + "]\ny: [*x,*x]",
			"deep aliases": "a: &a " + nested("") + "\nb: &b " + nested("*a") + "\nc: " + nested("*b"),
		} {
			cases[document.name+"/"+name] = document.with(text)
		}
	}
	return cases
}

// BenchmarkWorst reports what docs/reliability.md promises to bound. Run it with -benchtime 1x.
func BenchmarkWorst(b *testing.B) {
	handler, cases := newHandler(b), costliest()
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		b.Run(name, func(b *testing.B) {
			var worst cost
			for b.Loop() {
				spent, _ := measure(b, handler, cases[name])
				worst = cost{max(worst.cpu, spent.cpu), max(worst.peakMiB, spent.peakMiB)}
			}
			b.ReportMetric(float64(worst.cpu.Milliseconds()), "CPU-ms")
			b.ReportMetric(worst.peakMiB, "peak-MiB")
		})
	}
}

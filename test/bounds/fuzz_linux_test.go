package bounds_test

import (
	"strings"
	"testing"
	"time"
)

// fuzzCost repeats the middle of a text, so that a small input can stand for a large one, and fails on what that costs.
// Its limits are a few times the promise: they count CPU time, which load hardly changes, but machines differ.
func fuzzCost(f *testing.F, wrap func(string) request, seeds ...[3]string) {
	handler := newHandler(f)
	for _, seed := range seeds {
		f.Add(seed[0], seed[1], seed[2], uint32(25))
		f.Add(seed[0], seed[1], seed[2], uint32(15_000))
	}
	f.Fuzz(func(t *testing.T, start, middle, end string, count uint32) {
		text := start + strings.Repeat(middle, min(int(count%(1<<20)), 1<<20/(len(middle)+1))) + end
		spent, response := measure(t, handler, wrap(text))
		if spent.cpu > 5*time.Second || spent.peakMiB > 200 || strings.Contains(response.Result.Message, "webhook failed") {
			t.Errorf("%d bytes took %v and %.0f MiB: %.200s", len(text), spent.cpu, spent.peakMiB, response.Result.Message)
		}
	})
}

var aliases = [3]string{"s: &s " + strings.Repeat("x", 4000) + "\nl: &l [*s,*s,*s,*s]\nm: [", "*l,", "]"}

func FuzzKubeconfig(f *testing.F) {
	fuzzCost(f, kubeconfig.with, aliases, [3]string{"users:\n", "- {name: u, user: {exec: {}}}\n", ""})
}

func FuzzAuditPolicy(f *testing.F) {
	fuzzCost(f, auditPolicy.with, aliases, [3]string{"rules:\n", "- level: none\n", ""})
}

func FuzzAuthentication(f *testing.F) {
	fuzzCost(f, authentication.with, aliases, [3]string{"jwt:\n- issuer: {audiences: [", "a,", "]}"},
		[3]string{"jwt:\n- claimValidationRules:\n  - expression: '[1]", ".map(x,{x:x})", "'"},
		[3]string{"jwt:\n- userValidationRules:\n  - expression: user.?uid", ".optMap(x,x)", ""})
}

func FuzzAuthorization(f *testing.F) {
	fuzzCost(f, authorization.with, aliases, [3]string{"authorizers:\n", "- {type: Webhook, name: a, webhook: {}}\n", ""},
		[3]string{"authorizers:\n- type: Webhook\n  name: a\n  webhook:\n    matchConditions:\n    - expression: " +
			`request.user.matches("`, ".{1000}", `")`})
}

func FuzzShootSpec(f *testing.F) {
	fuzzCost(f, shootWith, [3]string{`"provider":{"workers":[`, "{},", "{}]}"},
		[3]string{`"provider":{"workers":[{"kubernetes":{"kubelet":{"kubeReserved":{"cpu":"1e-999999999`, "", `"}}}}]}`})
}

func FuzzGardenletSpec(f *testing.F) {
	fuzzCost(f, gardenletWith, [3]string{`"deployment":{"resources":{"limits":{"cpu":"1`, "000000000", `"}}}`})
}

// shootWith makes an update after which the specs have to be compared in full.
func shootWith(members string) request {
	const spec = `"spec":{"kubernetes":{"kubeAPIServer":{"structuredAuthentication":{"configMapName":"c"}}},`
	return update(authentication.path, member, "core.gardener.cloud/v1beta1", "Shoot",
		`"metadata":{"annotations":{"authentication.gardener.cloud/issuer":"managed"}},`+spec+members+"}",
		spec+members+`,"region":""}`)
}

const gardenlet = `{"username":"gardener.cloud:system:seed:a","groups":["gardener.cloud:system:seeds"]}`

func gardenletWith(members string) request {
	return update("admission/seedrestriction", gardenlet, "seedmanagement.gardener.cloud/v1alpha1", "Gardenlet",
		`"spec":{`+members+"}", `"spec":{`+members+`,"kubeconfigSecretRef":{"name":""}}`)
}

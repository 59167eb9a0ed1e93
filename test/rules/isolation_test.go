package rules_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

func TestOnlyClientsWritesThatAreNotRoutineAreSent(t *testing.T) {
	const status, heartbeat = "UPDATE shoots/status garden-dev/app", "UPDATE leases gardener-system-seed-lease/a"
	onA := fields("{spec: {seedName: a}}")
	for isSent, cases := range map[bool][]ruleCase{false: {
		{As: "a", Ask: status, Object: fields(`{status: {conditions: [{type: Ready}]}}`), Old: onA},
		{As: "a", Ask: heartbeat, Object: fields(`{metadata: {ownerReferences: [{kind: Seed, name: a}]}}`)},
		{As: "a", Ask: "CREATE leases gardener-system-seed-lease/a"},
		{As: "a's extension", Ask: "UPDATE leases seed-a/leader"},
		{As: "root", Ask: "UPDATE leases garden-dev/self-hosted-shoot-root"},
		{As: "root's extension", Ask: "UPDATE leases garden-dev/root--leader"},
		{Ask: "UPDATE secrets garden/backup"}, {As: "gardener", Ask: "UPDATE backupbuckets fair"},
		{Ask: "CREATE leases kube-system/leader"}, {Ask: "CREATE certificatesigningrequests x"},
	}, true: {
		{As: "b", Ask: status, Old: onA}, {As: "b", Ask: heartbeat},
		{As: "a", Ask: status, Object: fields(`{status: {seedName: b}}`), Old: onA},
		{As: "a", Ask: status, Object: fields(`{metadata: {annotations: {a: b}}}`), Old: onA},
		{As: "a", Ask: heartbeat, Object: fields(`{metadata: {ownerReferences: [{kind: Seed, name: b}]}}`)},
		{As: "a", Ask: "DELETE leases gardener-system-seed-lease/a"},
		{As: "root's extension", Ask: "UPDATE leases garden-dev/other--leader"},
	}} {
		for _, c := range cases {
			if c.To = "client-writes"; c.isSent(t) != isSent {
				t.Errorf("%v: sent: %t", c, !isSent)
			}
		}
	}
}

func TestARuleWhoseReadFailsRefusesOnlyIfItIsEnforced(t *testing.T) {
	garden := loadGarden(t)
	for refusal, c := range map[string]ruleCase{
		"error read-failed": {As: "a", Ask: "delete secrets garden-dev/unreadable"},
		"500 read-failed": {As: "a", To: "client-writes", Ask: "UPDATE seeds a",
			Object: fields("{spec: {backup: {secretRef: {namespace: garden, name: unreadable}}}}")},
	} {
		for mode, want := range map[string]string{"enforce": refusal, "audit": "allowed"} {
			o := observe(t, c, garden.Garden, garden, "hardening: {mode: "+mode+"}")
			if !strings.HasPrefix(o.verdict, want) || strings.Contains(o.counted, "findings") ||
				strings.Contains(o.counted, "skipped") != (mode == "audit") {
				t.Errorf("%v, in %s mode: got %+v", c, mode, o)
			}
		}
	}
}

func TestOnlyTheFirstRegistrationAfterAnAdministratorsBootstrapIsTrusted(t *testing.T) {
	const refused = "403 hardening-granted-references"
	request := func(requester, seed string) map[string]any {
		spec := certificateRequest(gardener.SeedUserPrefix + seed)
		spec["username"] = requester
		return map[string]any{"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest",
			"metadata": map[string]any{"name": "for-" + seed}, "spec": spec}
	}
	ownToken := gardener.BootstrapTokenName(gardener.Key{Namespace: "garden", Name: "again"})
	garden := scenario{Garden: []map[string]any{
		request("system:bootstrap:admin1", "first"), request(gardener.SeedUserPrefix+"renewed", "renewed"),
		request("system:bootstrap:"+strings.TrimPrefix(ownToken, gardener.BootstrapTokenPrefix), "again"),
	}}.load(t)
	for _, c := range []struct{ seed, namespace, want string }{
		{"first", "garden", "allowed passed"}, {"first", "garden-dev", refused},
		{"renewed", "garden", refused}, {"again", "garden", refused}, {"unknown", "garden", refused},
		{"a", "garden", refused}, // an administrator bootstrapped it too, but it has registered
	} {
		write := ruleCase{As: gardener.SeedUserPrefix + c.seed, To: "seed-restriction", Ask: "CREATE seeds " + c.seed,
			Object: fields("{spec: {backup: {secretRef: {name: any, namespace: " + c.namespace + "}}}}")}
		if o := observe(t, write, garden.Garden, garden, "hardening: {mode: enforce}"); o.verdict != c.want {
			t.Errorf("%+v: got %+v", c, o)
		}
	}
}

func TestAWriteCausesFewLiveReads(t *testing.T) {
	var resources []string
	for i := range 1000 {
		resources = append(resources, fmt.Sprintf("{resourceRef: {apiVersion: v1, kind: Secret, name: s%d}}", i))
	}
	c := ruleCase{As: "a", To: "seed-restriction", Ask: "UPDATE seeds a",
		Object: fields("{spec: {resources: [" + strings.Join(resources, ",") + "]}}")}
	garden, reads := loadGarden(t), new(atomic.Int32)
	live := answering{garden, func(*gardener.Resource, gardener.Key) string {
		reads.Add(1)
		return `{"metadata":{"annotations":{"garden-admission/allowed-seeds":"*"}}}`
	}}
	o := observe(t, c, garden.Garden, live, "hardening: {mode: enforce}")
	if o.verdict != "403 hardening-granted-references" || !strings.Contains(o.said, "at most 32") || reads.Load() != 32 {
		t.Errorf("after %d reads, got %+v", reads.Load(), o)
	}
}

// answering has the objects that a function gives, besides those of the garden.
type answering struct {
	unevenGarden
	object func(*gardener.Resource, gardener.Key) string
}

func (g answering) Get(ctx context.Context, r *gardener.Resource, key gardener.Key, e state.Extent) ([]byte, error) {
	if object := g.object(r, key); object != "" {
		return []byte(object), nil
	}
	return g.unevenGarden.Get(ctx, r, key, e)
}

func TestAClientThatIsAheadOfOurWatchIsNotRefused(t *testing.T) {
	garden := loadGarden(t)
	live := answering{garden, func(resource *gardener.Resource, key gardener.Key) string {
		name := fmt.Sprintf(`{"metadata":{"namespace":%q,"name":%q},`, key.Namespace, key.Name)
		switch {
		case key.Name == "new" || key.Name == "root" && resource == gardener.Shoots:
			return name + `"spec":{"seedName":"a"}}`
		case key.Name == "a":
			return name + `"spec":{"backup":{"provider":"changed"}}}`
		case key.Name == "app":
			t.Errorf("%s %s is known, and was read", resource.Kind, key)
		}
		return ""
	}}
	for _, c := range []ruleCase{
		{As: "a", Ask: "patch backupentries garden-dev/new", Want: "allowed path-found-live"},
		{As: "a", Ask: "delete shootstates garden-dev/new", Want: "allowed unreferenced-delete"},
		{As: "a", Ask: "patch shoots/status garden-dev/root", Want: "allowed path-found-live"}, // just scheduled
		{As: "a", Ask: "patch secrets garden-dev/new.monitoring", Want: "allowed path-found-live"},
		{As: "gardener.cloud:system:seed:new", Ask: "patch seeds new", Want: "allowed path-found-live"},
		{As: "b", Ask: "patch backupentries garden-dev/new", Want: "no-opinion no-path"},
		{As: "b", Ask: "delete backupentries garden-dev/new", Want: "no-opinion hardening-related-deletes"},
		{As: "b", Ask: "patch seeds new", Want: "no-opinion no-path"},
		{As: "b", Ask: "patch shoots garden-dev/app", Want: "no-opinion no-path"},
		{As: "a", Ask: "patch shoots garden-dev/unreadable", Want: "no-opinion no-path"},
		{As: "a", To: "seed-restriction", Ask: "CREATE shootstates garden-dev/new", Want: "allowed passed"},
		{As: "a", To: "seed-restriction", Ask: "CREATE backupentries garden-dev/x", Want: "allowed passed",
			Object: fields("{spec: {seedName: a, bucketName: new}}")},
		{As: "a", To: "seed-restriction", Ask: "CREATE backupbuckets x", Want: "allowed passed",
			Object: fields("{spec: {seedName: a, provider: {type: changed}}}")},
	} {
		if o := observe(t, c, garden.Garden, live, "hardening: {mode: enforce}"); o.verdict != c.Want {
			t.Errorf("%v: want %s, got %+v", c, c.Want, o)
		}
	}
}

func TestTheConfigMapBeatsTheFileAndExceptionsStayInAudit(t *testing.T) {
	const refused, reported = "no-opinion hardening-related-deletes", "allowed unreferenced-delete"
	enforce := map[hardening.Rule]hardening.Mode{hardening.RelatedDeletes: hardening.Enforce}
	except := func(user string) []hardening.Exception {
		return []hardening.Exception{{Rule: hardening.RelatedDeletes, User: user}}
	}
	for _, c := range []struct {
		file      string
		configMap hardening.Settings
		want      string
	}{
		{"{rules: {related-deletes: audit}}", hardening.Settings{Mode: hardening.Enforce}, refused},
		{"{mode: audit}", hardening.Settings{Rules: enforce}, refused},
		{"{mode: enforce}", hardening.Settings{Mode: hardening.Audit}, reported},
		{"{mode: enforce}", hardening.Settings{Exceptions: except("system:serviceaccount:seed-*:extension-dns")}, reported},
		{"{mode: enforce}", hardening.Settings{Exceptions: except("*")}, reported},
		{"{mode: enforce}", hardening.Settings{Exceptions: except("system:serviceaccount:seed-?:extension-dns")}, refused},
		{"{mode: enforce}", hardening.Settings{Exceptions: except("*extension-dns*dns")}, refused},
		{"{mode: enforce}", hardening.Settings{Exceptions: except("system:serviceaccount:seed-a")}, refused},
		{"{exceptions: [{rule: related-deletes, user: '*-dns'}]}", hardening.Settings{Mode: hardening.Enforce}, reported},
		{"{exceptions: [{rule: own-objects, user: '*'}]}", hardening.Settings{Mode: hardening.Enforce}, refused},
	} {
		garden := loadGarden(t)
		text, err := json.Marshal(config.Settings{Hardening: c.configMap})
		rig.Must(t, err)
		garden.Garden.Apply(state.SettingsKind, state.SettingsKind.Trim(fmt.Appendf(nil,
			`{"metadata":{"namespace":"kube-system","name":"garden-admission"},"data":{"config.yaml":%q}}`, text)))
		o := observe(t, ruleCase{As: "a's extension", Ask: "delete secrets garden/admin2"}, garden.Garden,
			answering{garden, func(*gardener.Resource, gardener.Key) string { return "{}" }}, "hardening: "+c.file)
		if o.verdict != c.want || !strings.Contains(o.counted, "hardening_findings_by_client_total a related-deletes\n") {
			t.Errorf("%+v: got %+v", c, o)
		}
	}
}

func fields(text string) (object map[string]any) {
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		panic(err)
	}
	return object
}

func TestTooManyCommentsBesideAliasesAreRefused(t *testing.T) {
	garden := loadGarden(t)
	c := ruleCase{To: "validate-kubeconfig-secrets", Ask: "CREATE secrets garden-dev/k",
		Data: map[string]string{"kubeconfig": strings.Repeat("#\n", 2000) + "#&*"}}
	if o := observe(t, c, garden.Garden, garden, ""); o.verdict != "400 past-limit" || !strings.Contains(o.said, "2,000") {
		t.Errorf("got %+v", o)
	}
}

func TestNoPathThroughAStaleKindLeadsToCredentials(t *testing.T) {
	const stale = "error stale"
	for _, c := range []struct{ kind, ask, want string }{
		{"CredentialsBinding", "get secrets garden-dev/app.monitoring", "allowed path-found"},
		{"Bastion", "get secrets garden-dev/infra", "allowed path-found"},
		{"Shoot", "get secrets garden/generated-bucket-fair", "allowed path-found"},
		{"Shoot", "patch shoots/status garden-dev/app", "allowed path-found"},
		{"Seed", "patch leases gardener-system-seed-lease/a", "allowed path-found"},
		{"Shoot", "list secrets seed-a/", "allowed special-case"},
		{"CredentialsBinding", "get secrets garden-dev/infra", stale}, {"Shoot", "get secrets garden-dev/infra", stale},
		{"Shoot", "patch secrets garden-dev/app.monitoring", stale}, {"Shoot", "get shootstates garden-dev/app", stale},
		{"Shoot", "get internalsecrets garden-dev/app.ca-client", stale},
		{"Namespace", "list secrets seed-a/", stale}, {"Namespace", "create serviceaccounts/token seed-a/x", stale},
	} {
		garden := loadGarden(t)
		garden.Garden.StaleKinds = func() []string { return []string{c.kind} }
		if o := observe(t, ruleCase{As: "a", Ask: c.ask}, garden.Garden, garden, ""); o.verdict != c.want {
			t.Errorf("%+v: got %+v", c, o)
		}
	}
}

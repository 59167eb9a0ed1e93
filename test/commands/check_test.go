package commands_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/cli/check"
	"example.com/garden-admission/internal/cli/sizes"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

func object(kind, metadata, rest string) string {
	apiVersion := "v1"
	if kind == "Shoot" || kind == "ShootState" {
		apiVersion = "core.gardener.cloud/v1beta1"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, kind, metadata, rest)
}

func limitsWith(size, more string) string {
	return configHeader + `server: {resourceAdmissionConfiguration: {limits: [` +
		`{apiGroups: [""], apiVersions: ["*"], resources: [secrets], size: "` + size + `"}], ` + more + `}}`
}

func TestCheck(t *testing.T) {
	term := newTerminal(t)
	check := func(manifests, flags string, code int, texts ...string) {
		t.Helper()
		term.write("m.yaml", manifests)
		term.expect("gac check --sample -f m.yaml "+flags, code, append(texts, "!hunter2")...)
	}
	const unsafe = "stringData: {kubeconfig: 'users: [{name: u, user: {tokenFile: hunter2}}]'}"
	check(object("Secret", "name: k, namespace: garden-shop", unsafe), "", 1,
		"refused  m.yaml:2  CREATE Secret garden-shop/k", "tokenFile", "Asked as ordinary-user")
	check(object("Secret", "name: k, namespace: seed-aws-eu", unsafe), "", 0)
	check(object("Secret", "name: k, namespace: garden-new", unsafe), "", 1, "Namespace garden-new was not found")
	check(object("Secret", "name: k", unsafe), "", 1, "it has no namespace")
	check(object("Secret", "name: k", unsafe), "-n seed-aws-eu", 0, "seed-aws-eu/k")
	check(object("Namespace", "name: odd, labels: {gardener.cloud/role: project}", "")+object("Secret",
		"name: k, namespace: odd", unsafe), "", 1, "!not found")
	readsAFile := object("Secret", "name: k, namespace: garden-shop",
		"stringData: {kubeconfig: 'clusters: [{name: c, cluster: {certificate-authority: x}}]'}")
	check(readsAFile, "", 1, "hardening-kubeconfig-references")
	check(readsAFile, "--hardening audit", 0, "warning: hardening rule kubeconfig-references")
	check(object("Namespace", "name: garden-shop", ""), "--operation delete", 1, "DELETE Namespace garden-shop")
	check(object("ShootState", "name: gone, namespace: garden-shop", ""), "--seed aws-eu", 1,
		"not found: Shoot garden-shop/gone", "Asked as gardener.cloud:system:seed:aws-eu")
	check(object("Shoot", "name: s, namespace: garden-shop",
		"spec: {kubernetes: {kubeAPIServer: {auditConfig: {auditPolicy: {configMapRef: {name: absent}}}}}}"), "", 1,
		"not found: ConfigMap garden-shop/absent")
	check(object("ConfigMap", "name: c, namespace: garden-shop, labels: {gardener.cloud/update-restriction: 'true'}", ""),
		"", 1, "update-restricted")
	check(object("Pod", "name: p", "")+"---\n{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}", "", 0,
		"no-endpoint", "skipped: 1")
	check(object("Secert", "name: k, namespace: garden-shop", unsafe), "", 0,
		"warning: this is no known kind; did you mean Secret of v1?")

	const review = "{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {%s, kind: {version: v1, kind: " +
		"Namespace}, name: garden-shop}}"
	check(fmt.Sprintf(review, "operation: DELETE, resource: {version: v1, resource: namespaces}"), "", 1,
		"DELETE Namespace garden-shop")
	check(fmt.Sprintf(review, "operation: delete, resource: {version: v1, resource: namespaces}"), "", 2, "m.yaml:1",
		"request.operation")
	check(fmt.Sprintf(review, "operation: DELETE"), "", 2, "m.yaml:1", "request.resource")

	inUse := object("Secret", "name: policy-engine, namespace: garden-shop", "")
	term.write("old.yaml", inUse+"stringData: {kubeconfig: a}")
	check(inUse, "--operation CREATE", 0, "CREATE")
	check(inUse, "", 0, "UPDATE")
	check(inUse, "--old old.yaml", 1, "UPDATE", "kubeconfig-in-use")
	check(object("Secret", "name: new, namespace: garden-shop", ""), "--operation UPDATE", 2, "give it with --old")

	// These two differ only in that the mutating endpoint labels the first, which takes it over the limit.
	term.write("config.yaml", limitsWith("110", ""))
	check(object("Secret", "name: aws-credentials, namespace: garden-shop", ""), "--config config.yaml", 1,
		"size-exceeded")
	check(object("Secret", "name: abc-credentials, namespace: garden-shop", ""), "--config config.yaml", 0)
}

func TestCheckGivesTheRecordedVerdicts(t *testing.T) {
	compared := 0
	for _, name := range recorded.Names() {
		suite := recorded.Read(t, name)
		set := open(t, manifest.FS(suite.Manifests(t)), "audit")
		for _, c := range suite.Cases {
			submission, err := check.ReadSubmission(check.Options{Paths: []string{"-"},
				Stdin: strings.NewReader(string(c.Review))})
			if err != nil && strings.Contains(err.Error(), `not "PATCH"`) {
				continue // no API server sends that operation
			}
			rig.Must(t, err)
			checked, err := check.Check(t.Context(), set, submission)
			rig.Must(t, err)
			for _, answer := range checked.Results[0].Endpoints {
				if slices.ContainsFunc(endpoints.Admissions, func(e *endpoints.Admission) bool {
					return e.Name == answer.Name && e.Path == c.Path
				}) {
					if compared++; answer.Allowed != c.Want.Allowed || !answer.Allowed && (answer.Code != c.Want.Code ||
						checked.Allowed) {
						t.Errorf("%s: got %+v, want %+v", c.Name, answer, c.Want)
					}
				}
			}
		}
	}
	if compared < 300 {
		t.Errorf("only %d cases reached their endpoint", compared)
	}
}

func TestSizesBlocksExactlyWhatCheckRefuses(t *testing.T) {
	term := newTerminal(t)
	big := map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "big",
		"namespace": "team"}, "data": map[string]any{"key": strings.Repeat("hunter22", 50)}}
	measured, err := json.Marshal(big)
	rig.Must(t, err)
	big["status"] = strings.Repeat("s", 999)
	big["metadata"].(map[string]any)["managedFields"] = []any{map[string]any{"manager": "flux"}}
	whole, err := json.Marshal(big)
	rig.Must(t, err)
	term.write("big.json", string(whole))
	term.write("rest.yaml", object("Secret", "name: elsewhere, namespace: kube-system",
		"data: {a: "+strings.Repeat("A", 2000)+"}")+
		object("Namespace", "name: team, labels: {gardener.cloud/role: project, project.gardener.cloud/name: blue}", ""))

	for limit, blocked := range map[int]int{len(measured): 0, len(measured) - 1: 1} {
		var got sizes.Sizes
		term.decode(fmt.Sprint("gac sizes --garden . --resource secrets --limit ", limit), &got)
		if got.Objects != 2 || len(got.Blocked) != blocked || got.Spared != 1 ||
			got.Largest[1].Bytes != len(measured) ||
			got.Largest[1].Fields[0] != (sizes.Field{Path: "data.key", Bytes: 402}) ||
			!slices.Equal(got.Histogram, []sizes.SizeClass{{UpTo: 512, Objects: 1}, {UpTo: 1024}, {UpTo: 2048},
				{UpTo: 4096, Objects: 1}}) {
			t.Errorf("limit %d: got %+v", limit, got)
		}
		term.write(".config", limitsWith(fmt.Sprint(limit), ""))
		term.expect("gac check -f big.json --garden rest.yaml --config .config", blocked)
	}
	term.write(".config", limitsWith("100",
		"operationMode: log, unrestrictedSubjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: boss}]"))
	term.expect("gac sizes --garden . --config .config", 0, "would block 1 of 3", "in the project blue", "written by flux",
		"Exempt: User boss", "!hunter2")
	term.expect("gac sizes --garden . --config .config --as boss", 0, "would block none")
	term.expect("gac sizes --garden . --resource shoots", 0, "The manifests hold no shoots")
}

package commands_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/cli/check"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func auditPolicy(name, level string) string {
	return object("ConfigMap", "name: "+name+", namespace: garden-demo",
		"data: {policy: '!!map {apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: "+level+"}]}'}")
}

func webShoot(apiServer, rest string) string {
	return object("Shoot", "name: web, namespace: garden-demo",
		"spec: {kubernetes: {version: 1.33.0, kubeAPIServer: {"+apiServer+"}}}\n"+rest)
}

const (
	audited      = "auditConfig: {auditPolicy: {configMapRef: {name: audit}}}"
	issuerStatus = "status: {advertisedAddresses: [{name: service-account-issuer, url: 'https://issuer.example.org'}]}"
)

var (
	demoGarden = object("Namespace", "name: garden-demo, labels: {gardener.cloud/role: project}", "") +
		object("Secret", "name: locked, namespace: garden-demo, labels: {gardener.cloud/update-restriction: 'true'}", "") +
		auditPolicy("audit", "Metadata") + webShoot(audited, issuerStatus)
	// ownIssuer is refused only with the status that the garden holds.
	ownIssuer = webShoot("structuredAuthentication: {configMapName: login}", "") +
		object("ConfigMap", "name: login, namespace: garden-demo", `data: {config.yaml: '!!map {
  apiVersion: apiserver.config.k8s.io/v1beta1, kind: AuthenticationConfiguration, jwt: [{
  issuer: {url: "https://issuer.example.org", audiences: [a]}, claimMappings: {username: {claim: sub, prefix: a}}}]}'}`)
)

// checkAgainstStoredObjects wants the same verdicts from any source of demoGarden.
func checkAgainstStoredObjects(t *testing.T, garden string) {
	term := newTerminal(t)
	term.write("garden.yaml", demoGarden)
	term.write("git.yaml", webShoot(audited, ""))
	check := func(manifests, flags string, code int, texts ...string) {
		t.Helper()
		term.write("m.yaml", manifests)
		term.expect("gac check -f m.yaml "+garden+" "+flags, code, texts...)
	}
	check(auditPolicy("audit", "Metadta"), "", 1, "UPDATE ConfigMap garden-demo/audit  invalid-document")
	check(auditPolicy("audit", "None"), "", 0, "UPDATE")
	check(auditPolicy("audit", "Metadta"), "--operation CREATE", 0, "CREATE")
	check(auditPolicy("unused", "Metadta"), "", 0, "CREATE")
	check(ownIssuer, "", 1, "UPDATE Shoot", "issuer")
	check(ownIssuer, "--old git.yaml", 1, "UPDATE Shoot", "issuer")
	check(object("Secret", "name: locked, namespace: garden-demo", ""), "--operation DELETE", 1, "update-restricted")
}

func TestCheckAgainstManifests(t *testing.T) {
	checkAgainstStoredObjects(t, "--garden garden.yaml")
	checkAgainstStoredObjects(t, "--garden - < garden.yaml")

	term := newTerminal(t)
	term.write("all.yaml", strings.Replace(demoGarden, "Metadata", "Metadta", 1))
	term.expect("gac check -f all.yaml --garden .", 1, "CREATE Shoot garden-demo/web  invalid-document")
	term.write("dump.yaml", webShoot(audited, ""))
	term.write("policy.yaml", auditPolicy("audit", "Metadta"))
	term.expect("gac check -f policy.yaml --garden dump.yaml | head -2", 0, "The manifests hold no configmaps")
}

func TestCheckOnALiveGarden(t *testing.T) {
	garden := rig.StartGarden(t)
	garden.Put(t, rig.YAML(demoGarden))
	garden.AwaitCaches(t)
	checkAgainstStoredObjects(t, "--kubeconfig "+garden.Kubeconfig)

	name := metav1.ObjectMeta{Name: "member", Namespace: "garden-demo"}
	rig.Must(t, garden.Admin.Create(t.Context(), &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"", gardener.CoreGroup, gardener.SecurityGroup}, Verbs: []string{"get", "list"},
		Resources: []string{"namespaces", "secrets", "configmaps", "shoots", "secretbindings", "credentialsbindings"},
	}}}))
	rig.Must(t, garden.Admin.Create(t.Context(), &rbacv1.RoleBinding{ObjectMeta: name,
		RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "member"}}}))
	rig.Eventually(t, "the member has its role", func() bool {
		review := rig.AccessReview(rig.User{Username: "member"}, "list", gardener.Shoots, name.Namespace, "")
		rig.Must(t, garden.Admin.Create(t.Context(), review))
		return review.Status.Allowed
	})
	_, kubeconfig := garden.AddUser(t, "member")
	checkAgainstStoredObjects(t, "--kubeconfig "+kubeconfig)

	term := newTerminal(t)
	gate := regexp.MustCompile("`(-o json \\| jq .*?)`").FindStringSubmatch(page(t, "recipes.md"))[1]
	sealed := object("SealedSecret", "name: s, namespace: garden-demo", "")
	for more, code := range map[string]int{"": 0, sealed: 1} {
		term.write("m.yaml", auditPolicy("audit", "None")+more)
		term.expect("gac check -f m.yaml --kubeconfig "+kubeconfig+" "+gate, code)
	}
	term.write("m.yaml", auditPolicy("audit", "None")+object("Secret", "name: a, namespace: garden-other", ""))
	term.expect("gac check -f m.yaml --kubeconfig "+kubeconfig, 2, "Not checked: objects in other namespaces",
		"1 allowed, 0 refused, 1 undecided", "forbidden")
	term.write("m.yaml", strings.Replace(auditPolicy("audit", "Metadta"), ", namespace: garden-demo", "", 1))
	term.expect("sed 's/^- context:/&\\n    namespace: garden-demo/' "+kubeconfig+" > .kubeconfig; gac check -f m.yaml", 1,
		"UPDATE ConfigMap garden-demo/audit")
}

func TestCheckSaysWhatItLeavesOut(t *testing.T) {
	term := newTerminal(t)
	const ciphertext = "'ENC[AES256_GCM,data:hunter2,type:str]'"
	term.expect("mkdir -p m/.hidden elsewhere none; ln -s ../elsewhere m/link; touch m/a.yaml.tpl m/empty.yaml", 0)
	term.write("m/objects.yaml", object("Secret", "name: fine, namespace: garden-shop, name: fine", "")+
		object("Secret", "name: sops, namespace: garden-shop", "stringData: {kubeconfig: "+ciphertext+"}")+
		object("Secert", "name: typo, namespace: garden-shop", "")+object("SealedSecret", "name: sealed", "")+
		"---\n{apiVersion: v1, Kind: Secret}\n---\n{apiVersion: "+ciphertext+", kind: "+ciphertext+"}")
	var got check.Checked
	term.decode("gac check --sample -f m -f none", &got)
	var leftOut []string
	for _, omission := range got.LeftOut {
		leftOut = append(leftOut, omission.What)
	}
	if want := []string{"m/.hidden", "m/a.yaml.tpl", "m/empty.yaml", "m/link",
		"Secret garden-shop/sops in m/objects.yaml:7", "m/objects.yaml:12", "the Secret that SealedSecret sealed stands for",
		"m/objects.yaml:22", "m/objects.yaml:24", "none", "size and count limits"}; !slices.Equal(leftOut, want) {
		t.Errorf("got %q, want %q", leftOut, want)
	}
	term.expect("gac check --sample -f m | head -1", 0, "Not checked: m/.hidden (hidden)")
	term.expect("gac check --sample -f m", 0, "line 4 repeats a key", "unchecked  m/objects.yaml:12", "!hunter2")

	term.write("sops.yaml", object("ConfigMap", "name: audit, namespace: garden-demo", "data: {policy: "+ciphertext+"}"))
	term.write("shoot.yaml", webShoot(audited, ""))
	term.expect("gac check --sample -f sops.yaml", 2, "no object to check", "encrypted, as by SOPS")
	term.expect("gac check --sample -f sops.yaml -f shoot.yaml", 2, "undecided", "garden-demo/audit is encrypted")
}

func TestCheckTakesPathsAsPeopleTypeThem(t *testing.T) {
	term := newTerminal(t)
	term.expect("mkdir new old", 0)
	for _, file := range []string{"new/a", "new/b", "old/a", "old/b"} {
		term.write(file+".yaml", auditPolicy(file[4:], "None"))
	}
	for _, paths := range []string{"new", "-R -f new/", "-f new/*.yaml", "-f 'new/*.yaml'", "-f new/a.yaml,new/b.yaml",
		"--filename=~/new", "new/a.yaml -f new/b.yaml"} {
		term.expect("gac check --sample "+paths, 0, "2 objects", "!UPDATE")
	}
	term.expect("gac check --sample --old old/*.yaml -f new/*.yaml", 0, "2 objects", "!CREATE")
	term.expect("gac check -f new/*.yaml --garden old/*.yaml", 0, "2 objects", "!CREATE")
	term.expect("gac check --garden old new", 0, "2 objects", "!CREATE")
	term.expect("gac check --sample -f new/a.yaml,new/c.yaml", 2, "new/c.yaml: no such file")
	term.expect("gac check --sample", 2, "say what to check")
}

func TestLimitsComeFromTheGardenResourceOrTheConfigMap(t *testing.T) {
	term := newTerminal(t)
	term.write("m.yaml", object("Secret", "name: a, namespace: garden-shop", ""))
	configMap := func(name, size string) string {
		return object("ConfigMap", "name: "+name, "data:\n  config.yaml: |\n    "+
			strings.ReplaceAll(limitsWith(size, ""), "\n", "\n    "))
	}
	const garden = "{apiVersion: operator.gardener.cloud/v1alpha1, kind: Garden, spec: {virtualCluster: {gardener: {%}}}}"
	for _, c := range []struct {
		config, want string
		code         int
	}{
		{configMap("a", "10") + object("ConfigMap", "name: other", ""), "size-exceeded", 1},
		{configMap("a", "1Mi"), "!Not checked", 0},
		{configMap("a", "10") + configMap("b", "20"), "ConfigMap a, ConfigMap b", 2},
		{object("ConfigMap", "name: other", ""), "no ConfigMap with one", 2},
		{strings.Replace(garden, "%", "gardenerAdmissionController: {resourceAdmissionConfiguration: {limits: "+
			"[{apiGroups: ['*'], apiVersions: ['*'], resources: [secrets], size: 10}]}}", 1), "size-exceeded", 1},
		{strings.Replace(garden, "%", "", 1), "the configuration sets none", 0},
		{"", "empty", 2},
	} {
		term.write("config", c.config)
		term.expect("gac check --sample -f m.yaml --config <(cat config)", c.code, c.want)
	}
}

func TestCheckKeepsFinalizersAsKubectlDoes(t *testing.T) {
	term := newTerminal(t)
	shoot := func(more string) string { return object("Shoot", "name: web, namespace: garden-demo"+more, "") }
	term.write("garden.yaml", shoot(", resourceVersion: '1', finalizers: [gardener]"))
	term.write("git.yaml", shoot(", finalizers: [gardener]"))
	for _, c := range []struct {
		metadata, flags string
		code            int
	}{
		{"", "", 0}, {", finalizers: [example.org/mine]", "", 0}, {"", "--old garden.yaml", 0},
		{"", "--old git.yaml", 1}, {", resourceVersion: '1'", "", 1},
	} {
		term.write("m.yaml", shoot(c.metadata))
		term.expect("gac check -f m.yaml --garden garden.yaml "+c.flags, c.code,
			[]string{"UPDATE", "Not checked: whether RBAC exempts"}[c.code])
	}
}

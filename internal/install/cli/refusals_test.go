package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func refusal(t *testing.T, file string, args ...string) string {
	t.Helper()
	code, stdout, stderr := run(t, file, append(args, "-f", "-")...)
	if code != exitFailure || stdout != "" {
		t.Errorf("exit code %d and %d bytes of output for:\n%s", code, len(stdout), file)
	}
	return stderr
}

func TestEveryFaultIsReportedWithItsPath(t *testing.T) {
	long := strings.Repeat("z", 50)
	for _, test := range []struct{ file, paths string }{
		{gardenHeader, "clusterIdentity gardenerVersion"},
		{seedHeader, "networks.pods networks.services"},
		{gardenHeader +
			"clusterIdentity: \"a\\nb\"\ngardenerVersion: 1.150\nnamespace: Garden\nvirtualKubernetesVersion: latest",
			"clusterIdentity gardenerVersion namespace virtualKubernetesVersion"},
		{gardenHeader + "clusterIdentity: ' '\ngardenerVersion: v1.141.9", "clusterIdentity gardenerVersion"},
		{validGarden + "replicas: 0\nmaxRequestsInflight: -1", "maxRequestsInflight replicas"},
		{validGarden + "logging: {level: warn, format: xml, httpAccessVerbosity: -1}",
			"logging.format logging.httpAccessVerbosity logging.level"},
		{validGarden + "accessTokenLifetime: 1s\nshootAdminKubeconfigMaxExpiration: 59m\ngoawayChance: 0.5",
			"accessTokenLifetime goawayChance shootAdminKubeconfigMaxExpiration"},
		{validGarden + "featureGates: {'A,B': true, C: }\nwatchCacheSizes: {'a#1': 1, b: -1, c: }",
			"featureGates[A,B] featureGates[C] watchCacheSizes[a#1] watchCacheSizes[b] watchCacheSizes[c]"},
		{validGarden + "etcdServers: [https://a, http://b, 'https://c,https://d']\nworkloadIdentityIssuer: issuer",
			"etcdServers[1] etcdServers[2] workloadIdentityIssuer"},
		{validGarden + "etcdServers: []\nencryption: {resources: []}", "encryption.resources etcdServers"},
		{validGarden + "encryption: {resources: [secrets, '*.core.gardener.cloud', seeds.core.gardener.cloud, " +
			"seeds.core.gardener.cloud], retireKeysBefore: 2}",
			"encryption.resources[0] encryption.resources[1] encryption.resources[3] encryption.retireKeysBefore"},
		{validGarden + "admission: {enabled: [{name: A, kubeconfigFile: absent}, {name: ../b}, {name: " +
			"MutatingAdmissionWebhook, config: {kind: X}}], disabled: [a]}",
			"admission.disabled[0] admission.enabled[0].kubeconfigFile admission.enabled[1].name admission.enabled[2].config"},
		{validGarden + "audit: {policy: {rules: [{level: All}]}, webhook: {batchMaxSize: 0, version: v2}}",
			"audit.policy.rules[0].level audit.webhook.batchMaxSize audit.webhook.version"},
		{validGarden + "audit: {policy: {kind: Other}}", "audit.policy.kind audit.policy.rules"},
		{seedHeader + "networks: {pods: 10.0.0.0, services: 10.0.0.0/29, nodes: x}",
			"networks.nodes networks.pods networks.services"},
		{seedHeader + "networks: {pods: 10.0.0.0/8, services: 10.2.0.0/16, nodes: 10.0.0.0/7}",
			"networks.nodes networks.services"},
		{validSeed + "namespace: kube-system\ningress: {namespace: default, externalIP: host, labels: {a: 'b c'}}",
			"ingress.externalIP ingress.labels ingress.namespace namespace"},
		{validSeed + "zones: [a, " + long + "]", "ingress.labels"},
		{validSeed + "zones: [a, West]", "ingress.namespace"},
		{validSeed + "zones: [a, a]", "ingress.namespace zones[1]"},
		{validSeed +
			"zones: [a, b]\nloadBalancer: {externalTrafficPolicy: local, zones: [{name: c, annotations: {'a b': c}}]}",
			"loadBalancer.externalTrafficPolicy loadBalancer.zones[0].annotations loadBalancer.zones[0].name"},
		{validSeed + "zones: [a, b]\nexposureClassHandlers: [{name: h}, {name: h--a}, {name: i, namespace: garden}]",
			"exposureClassHandlers[1].namespace exposureClassHandlers[2].namespace"},
		{validSeed + "images: [{name: gardener-apiserver, tag: a}, {name: istio-proxy, repository: 'a/b:1', targetVersion: " +
			"'> 1'}, {name: pause-container}, {name: dependency-watchdog, tag: 'a b', runtimeVersion: new}]",
			"images[0].name images[1].repository images[1].targetVersion images[2] images[3].runtimeVersion images[3].tag"},
		{validSeed + "kubernetesVersion: 1.34\nimages: [{name: ext-authz-server, tag: a, runtimeVersion: '< 1.30'}]",
			"images"},
	} {
		// No kubeconfig is read before the file is found valid.
		message := refusal(t, test.file, "apply", "--kubeconfig=absent")
		var paths []string
		for _, line := range strings.Split(strings.TrimSpace(message), "\n  ")[1:] {
			path, _, _ := strings.Cut(line, ": ")
			paths = append(paths, path)
		}
		slices.Sort(paths)
		if got := strings.Join(slices.Compact(paths), " "); got != test.paths {
			t.Errorf("want faults in %s, got:\n%s", test.paths, message)
		}
	}
}

func TestUnknownKeysAndWrongTypes(t *testing.T) {
	for file, want := range map[string]string{
		seedHeader + "networks: [a]":                        "networks: must be a mapping",
		validSeed + "zones: a":                              "zones: must be a list",
		validSeed + "zones: [a, {b: c}]":                    "zones[1]: must be text",
		validSeed + "switches: {managedIstio: off}":         "switches.managedIstio: must be true or false",
		validSeed + "switches: {managedistio: true}":        "switches.managedistio: unknown key; known here: managedIstio,",
		validGarden + "replicas: 010":                       "replicas: must be a whole number",
		validGarden + "replicas: '2'":                       "replicas: must be a whole number",
		validGarden + "replicas: 1.5":                       "replicas: must be a whole number",
		validGarden + "replicas: 9999999999":                "replicas: must be a whole number that fits int32",
		validGarden + "goawayChance: .nan":                  "goawayChance: must be a number",
		validGarden + "accessTokenLifetime: 30d":            "accessTokenLifetime: must be a duration",
		validGarden + "resources: {limits: {cpu: lots}}":    "resources.limits.cpu: must be a quantity",
		validGarden + "resources: {limits: {cpu: }}":        "resources.limits.cpu: must be a quantity",
		validGarden + "egress: [{ports: [{port: [1]}]}]":    "egress[0].ports[0].port: must be a number or a name",
		validGarden + "audit: {policy: {name: x}}":          "audit.policy.name: unknown key",
		validGarden + "admission: {enabled: [{config: a}]}": "admission.enabled[0].config: must be a mapping",
	} {
		if got := refusal(t, file, "apply", "--kubeconfig=absent"); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	bomb, zones := validSeed+"a0: &a0 [x, x, x, x, x, x, x, x]\n", validSeed+"zones:\n"
	for i := range 200 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
		zones += fmt.Sprintf("- z%d\n", i)
	}
	var keys string
	for i := range 1001 {
		keys += fmt.Sprintf("k%d: true,", i)
	}
	for _, test := range []struct{ file, want string }{
		{"", "expected a mapping"},
		{"- a", "expected a mapping"},
		{"kind: Seed", `apiVersion: Unsupported value: ""`},
		{"apiVersion: garden-installer/v2\nkind: Seed", `supported values: "garden-installer/v1alpha1"`},
		{"apiVersion: garden-installer/v1alpha1\nkind: seed", `kind: Unsupported value: "seed"`},
		{validSeed + "---\n" + validGarden, "line 5: a second document"},
		{validSeed + "zones: [a]\nzones: [b]", `line 5: mapping key "zones" already defined`},
		{validSeed + "ingress:\n\tnamespace: a", "line 5: found character that cannot start any token (common causes: a tab"},
		{validSeed + "zone: a", "zone: unknown key; known here: apiVersion, kind, namespace, kubernetesVersion, zones,"},
		{validSeed + "# caf\xe9\n", "UTF-8"},
		{validSeed + strings.Repeat("#", 256<<10), "larger than the limit of 256 KiB"},
		{validGarden + "admission: {enabled: [{name: A, config: &loop {a: *loop}}]}", "with its aliases expanded"},
		{bomb, "with its aliases expanded"},
		{validGarden + "a: &a " + strings.Repeat("x", 100<<10) + "\netcdServers: [" + strings.Repeat("*a,", 900) + "]",
			"with its aliases expanded"},
		{validGarden + "resources: {requests: {cpu: '1e999999999'}, limits: {cpu: 1}}", "requests.cpu: must be a quant"},
		{validGarden + "featureGates: {" + strings.Repeat("a,", 100_000) + "}", `mapping key "a" already defined`},
		{validGarden + "featureGates: {" + keys + "}", "more than the limit of 1000 keys"},
		{validGarden + "a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000), "limit of 50 levels"},
		{validSeed + "zones: [" + strings.Repeat("'',", 50_000) + "]", "and 49971 more"},
		{validSeed + "ingress:\n  <<: text", "line 5: a key is not text, or << merges"},
		{validGarden + "admission: {enabled: [" + strings.Repeat("{},", 101) + "]}", "must have at most 100 items"},
		{strings.Repeat("null\n---\n", 28_000), "expected a mapping"},
		{`{"kind": "Seed"}` + "\n---\n" + `{"kind": "Garden"}`, "line 3: a second document"},
		{`{"kind": "Seed"}` + "\n" + `{"kind": "Garden"}`, "document start"},
		{validGarden + "encryption: {resources: [internalsecret.core.gardener.cloud]}",
			`did you mean "internalsecrets.core.gardener.cloud"?`},
		{zones, "make 201 gateways; the limit is 200"},
	} {
		if got := refusal(t, test.file, "render"); !strings.Contains(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestCredentialsAreNotQuoted(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("users: {token: hunter2}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{
		"audit: {webhook: {kubeconfigFile: " + broken + "}}",
		`audit: {webhook: {kubeconfigFile: "users:\n- user: {token: hunter2}"}}`,
		"audit: {webhook: {kubeconfigFile: {token: hunter2}}}",
		"audit: {webhook: {kubeconfig: hunter2}}",
		"etcdServers: ['https://root:hunter2@etcd']",
	} {
		if got := refusal(t, validGarden+setting, "render"); strings.Contains(got, "hunter2") {
			t.Errorf("the message quotes a credential: %s", got)
		}
	}
}

func TestWrongFlags(t *testing.T) {
	for _, test := range []struct{ file, args, want string }{
		{validGarden, "apply --kubeconfig=absent", "a Garden needs --virtual-kubeconfig or --virtual-context"},
		{validSeed, "diff --kubeconfig=absent --virtual-context=v", "a Seed has no virtual cluster"},
		{validSeed, "destroy --kubeconfig=absent", "kubeconfig of the seed cluster: stat absent"},
		{validSeed, "apply --kubeconfig=absent --timeout=-1s", "must not be negative"},
		{validSeed, "apply --kubeconfig=absent --namespace=other", "unknown flag: --namespace"},
		{validSeed, "render -f other.yaml", "one file at a time"},
	} {
		if got := refusal(t, test.file, strings.Fields(test.args)...); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.args, got, test.want)
		}
	}
}

func TestVirtualKubeconfigMustNameACluster(t *testing.T) {
	write := func(content string) string {
		path := filepath.Join(t.TempDir(), "kubeconfig")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	runtime := write("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: " +
		"{server: 'https://runtime.invalid'}}]}")
	for flag, want := range map[string]string{
		"--virtual-kubeconfig=" + write(""): "no kubeconfig names the virtual cluster",
		"--virtual-kubeconfig=absent":       "kubeconfig of the virtual cluster: stat absent",
		"--virtual-context=misspelt":        "context was not found for specified context: misspelt",
		"--virtual-context=c":               "virtual cluster: https://runtime.invalid",
	} {
		// An unconfirmed destroy makes no request.
		if got := refusal(t, validGarden, "destroy", "--kubeconfig="+runtime, flag); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", flag, got, want)
		}
	}
}

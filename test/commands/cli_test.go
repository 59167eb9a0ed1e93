package commands_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/garden-admission/test/internal/rig"
)

const (
	credentials = " aws-credentials -n garden-shop --sample"
	forbidden   = `secrets "aws-credentials" is forbidden: User "gardener.cloud:system:seed:aws-eu" cannot get ` +
		`resource "secrets" in API group "" in the namespace "garden-shop"`
)

func TestExplain(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac explain get Secrets"+credentials+" --seed aws-eu", 0, "Allowed",
		"credentialsRef of CredentialsBinding garden-shop/aws", "RBAC", "!\x1b")
	term.expect("gac explain get secret"+credentials+" --seed gcp-us", 1, "Refused", "ends at Seed aws-eu,",
		"Seeds that may: aws-eu, aws-eu-2", "!manifests hold no")
	term.expect("gac explain get secret/edge-credentials -n garden-shop --shoot garden-shop/edge --sample", 0,
		"-> Shoot garden-shop/edge")
	term.expect("gac explain get secret aws-credentials --seed aws-eu --sample", 2, "names no namespace",
		`did you mean "garden-shop/aws-credentials"?`)
	term.expect("gac explain get secret aws-credential -n garden-shop --seed aws-eu --sample", 2,
		`did you mean "garden-shop/aws-credentials"?`)
	term.expect("gac explain get secret"+credentials+" --as gardener.cloud:system:seed:aws-eu", 1, "not-a-client",
		"only as a member of gardener.cloud:system:seeds.")
	term.expect("gac explain get secret"+credentials+
		" --as gardener.cloud:system:seed:aws-eu --as-group gardener.cloud:system:seeds", 0)
	term.expect("gac explain get pods --seed aws-eu --sample", 1, "no-rule")
	term.expect("gac explain list shoots -l '!x' --seed aws-eu --sample", 1, "hardening-pinned-selectors",
		"The rule pinned-selectors prevents", "!audit", "!exception", "!--hardening", "!RBAC.")
	term.expect("gac explain list shoots -l '!x' --seed aws-eu --sample --hardening audit", 0,
		"pinned-selectors will refuse")
	term.expect("gac explain list bastions --field-selector spec.seedName=aws-eu --seed aws-eu --sample", 0,
		"selector-met")
	term.expect("gac explain patch shoot checkout -n garden-shop --subresource binding --seed aws-eu --sample", 1,
		"wrong-subresource")
	term.expect("gac explain --sample --error '"+forbidden+"'", 0, "Allowed: get secrets aws-credentials -n garden-shop")
	term.expect("echo '"+forbidden+"' | gac explain --sample --error - --seed gcp-us", 1, "seed:gcp-us")
}

// closedAddress refuses connections. It is the near end of one, so that no other test can begin to listen there.
func closedAddress(t *testing.T) net.Addr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	connection, err := net.DialTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, listener.Addr().(*net.TCPAddr))
	rig.Must(t, err)
	t.Cleanup(func() { connection.Close() })
	return connection.LocalAddr()
}

func TestWhatCannotBeAnsweredExitsWith2(t *testing.T) {
	term := newTerminal(t)
	term.write("broken", "users: [{user: {token: *hunter2}}]")
	term.write("closed",
		fmt.Sprintf("{clusters: [{name: c, cluster: {server: 'https://%s'}}], contexts: [{name: c, context: {cluster: "+
			"c}}], current-context: c}", closedAddress(t)))
	for script, want := range map[string]string{
		"gac explain get secrts x --seed aws-eu --sample":            `did you mean "secrets"?`,
		"gac explain gte secrets x --seed aws-eu --sample":           `did you mean "get"?`,
		"gac reach --seed aws-ue --sample":                           `did you mean "aws-eu"?`,
		"gac reach --seed elsewhere --sample":                        `no Seed "elsewhere"`,
		"gac reach --shoot garden-shop/egde --sample":                `did you mean "garden-shop/edge"?`,
		"gac reach --shoot edge --sample":                            "NAMESPACE/NAME",
		"gac reach --sample --verb get":                              "say who asks",
		"gac reach --seed aws-eu --sample -o yaml":                   "text or json",
		"gac reach --seed aws-eu --sample --garden x":                "none of the others",
		"gac reach --seed aws-eu --garden absent.yaml":               "absent.yaml: no such file",
		"gac reach --seed aws-eu":                                    "no garden is named",
		"gac reach --seed aws-eu --kubeconfig absent":                "absent: no such file",
		"gac reach --seed aws-eu --kubeconfig broken":                "broken cannot be read",
		"gac reach --seed aws-eu --kubeconfig closed":                "connection refused",
		"gac reach --seed aws-eu --kubeconfig closed --context nope": `"nope"`,
		"gac explain --sample --error 'all is well'":                 "is forbidden",
		"gac explain list shoots -l 'a b' --seed aws-eu --sample":    "selector",
		"gac sizes --seed aws-ue --resource secrets --sample":        `did you mean "aws-eu"?`,
		"gac sizes --shoot garden-shop/egde --sample":                `did you mean "garden-shop/edge"?`,
		"gac reach --seed aws-eu --verb all --sample":                "ones: get, list",
		"gac chekc -f x":                         "check",
		"gac verify -f x":                        `unknown command "verify"`,
		"gac --hardening=audit compar":           "compare",
		"gac --context prod explian get secrets": "explain",
		"gac --sample compare":                   "--sample",
		"gac explain list cm a --field-selector metadata.name=b --seed x": `the field selector names "b"`,
		"gac sizes --limit big --sample":                                  `not "big"`,
		"gac check -f - --garden - < /dev/null":                           "only one flag",
		"echo 'replicas: 2' | gac check -f - --sample":                    "no object to check",
	} {
		term.expect(script, 2, want, "!hunter2", "!8080")
	}
}

func TestAnOIDCKubeconfigLogsIn(t *testing.T) {
	part := base64.RawURLEncoding.EncodeToString
	token := part([]byte(`{"alg":"none"}`)) + "." + part([]byte(`{"exp":4102444800}`)) + ".x"
	var sent atomic.Bool
	garden := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("Authorization") == "Bearer "+token)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer garden.Close()
	term := newTerminal(t)
	term.write(".kubeconfig", fmt.Sprintf(`
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: u, user: {auth-provider: {name: oidc, config: {client-id: c, idp-issuer-url: %[1]q, id-token: %s}}}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
current-context: c`, garden.URL, token))
	if term.expect("gac who-can get seed a", 2, "!"+token); !sent.Load() {
		t.Error("the token was not sent")
	}
}

func TestTheServerFailsWith1(t *testing.T) {
	term := newTerminal(t)
	for _, arguments := range []string{"", "--config check", "--config=absent extra",
		"--config absent --kubeconfig other"} {
		term.expect("gac "+arguments, 1, "Error:")
	}
}

func TestOneNameAndItsSelectorGoTogether(t *testing.T) {
	term := newTerminal(t)
	const watch = " watch configmaps -n garden-shop --field-selector metadata.name=audit-policy --sample"
	term.expect("gac explain --seed aws-eu"+watch, 0, "path-found")
	term.expect("gac explain --seed gcp-us"+watch, 1, "no-path")
	term.expect("gac who-can"+watch, 0, "aws-eu  path-found")

	const line = `gac explain --sample --error '"%s" is forbidden: User "gardener.cloud:system:seed:aws-eu" ` +
		`cannot list resource "gardenlets" in API group "seedmanagement.gardener.cloud" in the namespace "garden"'`
	term.expect(fmt.Sprintf(line, "aws-eu"), 0, "--field-selector metadata.name=aws-eu\n")
	term.expect(fmt.Sprintf(line, "aws-eu")+" --field-selector a=b", 0, "--field-selector metadata.name=aws-eu,a=b\n")
	term.expect(fmt.Sprintf(line, "gcp-us"), 1)
}

func TestWhoCanPointsOutATypo(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac who-can get secret aws-credential -n garden-shop --sample", 2, "Nothing in the garden refers to",
		`did you mean "garden-shop/aws-credentials"?`, "!No gardenlet")
	term.expect("gac who-can get secret aws-credentials -n shop --sample", 2,
		`did you mean "garden-shop/aws-credentials"?`)
	term.expect("gac who-can get secret aws-credentials -n shop --sample --exact", 0, "No gardenlet", "did you mean")
	term.expect("gac who-can get secret dns-creds -n garden-shop --sample", 0, "Nothing in the garden refers to")
	term.expect("gac who-can get secret -n garden-shop --sample", 0, "add a name")
	term.expect("gac who-can get secret"+credentials, 0, "!Nothing", "!misspelt")
	term.expect("gac who-can create secrets --sample", 0, "!add a name")
}

func TestEveryCommandSaysWhatItAssumedOfManifests(t *testing.T) {
	term := newTerminal(t)
	term.write("m.yaml", object("Shoot", "name: s", "")+object("Secert", "name: k", ""))
	const noListener = " --port -1" // ends the command once it has read the garden
	for command, code := range map[string]int{"who-can get seed a": 0, "ui" + noListener: 2, "demo" + noListener: 2} {
		term.expect("gac "+command+" --garden m.yaml", code, "Shoot s has no namespace", "did you mean Secret of v1?",
			"skipped 1 document")
	}
	term.expect("gac sizes --garden m.yaml", 0, "have no namespace")
	term.expect("gac sizes --sample --seed aws-eu", 0, "!have no namespace")
}

func TestNamesCannotControlTheTerminal(t *testing.T) {
	term := newTerminal(t)
	term.write("garden.yaml", object("Shoot", `name: "x\e[2J\u009b\u202e\nAllowed", namespace: garden`,
		"spec: {seedName: a, cloudProfileName: p}"))
	for _, command := range []string{"explain get cloudprofile p --seed a", "who-can get cloudprofile p", "reach --seed a",
		"sizes --limit 1", "check -f garden.yaml"} {
		term.expect("gac "+command+" --garden garden.yaml", 0, `x\x1b[2J\u009b\u202e\nAllowed`, "!\x1b", "!\u009b", "!\u202e")
		term.expect("gac "+command+" --garden garden.yaml -o json", 0, `x\u001b[2J\u009b\u202e\nAllowed`)
	}
	term.write("\x1b[2J.yaml", "{")
	for _, command := range []string{"sizes --garden", "demo --garden", "manifests --ca-bundle"} {
		term.expect("gac "+command+" ??2J.yaml", 2, `\x1b[2J.yaml`, "!\x1b")
	}
	term.expect("gac who-can get cloudprofile p --garden garden.yaml", 0, "The manifests hold no managedseeds, seeds.")
}

func TestReachNarrows(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac reach --seed aws-eu --verb get --resource secret --sample", 0,
		"garden-shop/dns-credentials", "through the child seed aws-eu-2", "in `seed-aws-eu`", "!gcp-credentials", "!shoots:",
		"!unreferenced", "!Cut access")
	term.expect("gac reach --seed aws-eu --verb delete --sample --hardening audit", 0, "other tenants' included",
		"!cloudprofiles")
	term.expect("gac reach --seed aws-eu --verb delete --sample", 0, "own leftover",
		"!other tenants' included")
}

func TestCompletion(t *testing.T) {
	term := newTerminal(t)
	term.expect("gac completion bash | bash -n", 0)
	term.expect("gac __complete explain w", 0, "watch", "!get")
	term.expect("gac __complete explain get sh", 0, "shoots\nshootstates\n")
	term.expect("gac __complete who-can --sample -n garden-shop get shoot c", 0, "catalog\ncheckout\n")
	term.expect("gac __complete reach --sample --seed aws", 0, "aws-eu\naws-eu-2\n", "!gcp-us")
	term.expect("gac __complete reach --seed ''", 0, "!Error")
}

// Programs rely on the keys in testdata/json-keys.txt, so none may go. Add a new one there.
func TestEveryExampleInTheHelpRunsAndKeepsItsJSONKeys(t *testing.T) {
	term, keys := newTerminal(t), map[string]bool{}
	for _, command := range []string{"explain", "who-can", "reach", "check", "sizes", "compare"} {
		examples := regexp.MustCompile(`(?m)^  .*gardener-admission-controller .*--sample.*$`).
			FindAllString(term.run("gac "+command+" --help").stdout, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", command)
		}
		for _, example := range examples {
			if got := term.run(example); got.code > 1 || got.stdout == "" || got.stderr != "" {
				t.Errorf("%s: %+v", example, got)
			}
			var answer any
			term.decode(example, &answer)
			addKeys(t, keys, command, answer)
		}
	}
	text, err := os.ReadFile("testdata/json-keys.txt")
	rig.Must(t, err)
	for _, key := range strings.Fields(string(text)) {
		if !keys[key] {
			t.Errorf("the key %s is gone", key)
		}
		delete(keys, key)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		t.Errorf("testdata/json-keys.txt lacks %s", key)
	}
}

func addKeys(t *testing.T, keys map[string]bool, path string, value any) {
	switch value := value.(type) {
	case nil:
		t.Errorf("%s is null", path)
	case []any:
		for _, element := range value {
			addKeys(t, keys, path, element)
		}
	case map[string]any:
		for key, member := range value {
			keys[path+"."+key] = true
			// The parts of an object's name are pinned once for all, and a patch is not ours to name.
			if object, _ := member.(map[string]any); key != "patch" && (object["kind"] == nil || key == "client") {
				addKeys(t, keys, path+"."+key, member)
			}
		}
	}
}

func TestUIServesUntilItIsStopped(t *testing.T) {
	command := newTerminal(t).command("exec gardener-admission-controller ui --sample")
	stdout, err := command.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	defer command.Process.Kill() //nolint:errcheck // it has exited unless the test failed
	line, err := bufio.NewReader(stdout).ReadString('\n')
	rig.Must(t, err)
	response, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\S+`).FindString(line) + "?kind=Seed")
	rig.Must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "gcp-us") {
		t.Errorf("the page lacks a seed: %s", body)
	}
	rig.Must(t, command.Process.Signal(syscall.SIGTERM))
	rig.Must(t, command.Wait())
}

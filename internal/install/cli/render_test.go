package cli

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func run(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	code = Run(t.Context(), args, strings.NewReader(stdin), &out, &errOut)
	return code, out.String(), errOut.String()
}

func render(t *testing.T, file string) string {
	t.Helper()
	code, stdout, stderr := run(t, file, "render", "-f", "-")
	if code != 0 {
		t.Fatalf("exit code %d: %s", code, stderr)
	}
	return stdout
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestEveryField pins all objects. A change to a golden file rolls or replaces something on every cluster.
func TestEveryField(t *testing.T) {
	for _, name := range []string{"testdata/garden", "testdata/seed"} {
		code, got, stderr := run(t, "", "render", "-f", name+".yaml")
		if code != 0 {
			t.Fatalf("%s: exit code %d: %s", name, code, stderr)
		}
		if *update {
			if err := os.WriteFile(name+".golden", []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want := string(must(os.ReadFile(name + ".golden"))); got != want {
			t.Errorf("%s differs; run with -update if that is intended:\n%s", name,
				must(difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: difflib.SplitLines(want), B: difflib.SplitLines(got),
					Context: 5})))
		}
	}
}

const (
	gardenHeader = "apiVersion: garden-installer/v1alpha1\nkind: Garden\n"
	seedHeader   = "apiVersion: garden-installer/v1alpha1\nkind: Seed\n"
	validGarden  = gardenHeader + "clusterIdentity: c\ngardenerVersion: v1.150.0\n"
	validSeed    = seedHeader + "networks: {pods: 10.1.0.0/16, services: 10.2.0.0/16}\n"
)

func TestChoices(t *testing.T) {
	for _, test := range []struct{ file, want, unwanted string }{
		{validGarden, "  replicas: 2\n", "--workload-identity"},
		{validGarden, "    rules:\n    - level: None\n", "audit-webhook"},
		{validGarden, "cpu: 600m\n            memory: 512Mi\n", "trafficDistribution"},
		{validGarden, "--etcd-servers=https://virtual-garden-etcd-main-client:2379\n", "kind: NetworkPolicy"},
		{validGarden, "- --log-level=info\n        - --log-format=json\n        image:", "kind: Endpoints\n"},
		{validGarden + "highAvailability: true", "  replicas: 3\n", "settings.gardener.cloud"},
		{validGarden + "etcdServers: [http://etcd:2379]", "--etcd-servers=http://etcd:2379\n", "--etcd-cafile"},
		{gardenHeader + "clusterIdentity: c\nimages: [{name: gardener-apiserver, tag: own}]", "/gardener/apiserver:own\n",
			"v1.150"},
		{validGarden + "replicas: 3", "  replicas: 3\n", "topologySpreadConstraints"},
		{validGarden + "egress: [{to: [{podSelector: {matchLabels: {a: 1.30, b: True, 1.10: 0x1F}}}]}]",
			"\"1.10\": \"0x1F\"\n          a: \"1.30\"\n          b: \"True\"\n", "\"1.3\""},
		{validGarden + "admission: {enabled: [{name: A, config: {a: .5, b: True, c: 9007199254740993}}]}",
			"a: 0.5\n    b: true\n    c: 9007199254740993\n", "e+15"},
		{validSeed + "switches: {accessLog: false}", "ingressControllerMode", "accessLogFile"},
		{validSeed + "switches: {managedIstio: false}", "name: kube-state-metrics\n", "istio.io"},
		{validSeed + "kubernetesVersion: 1.30\nimages: [{name: kube-state-metrics, tag: 1.10, targetVersion: '>= 1.29'}]",
			"kube-state-metrics:1.10\n", "v2.20.0"},
		{validSeed + "loadBalancer: {annotations: {on: no, n: 010, t: '{{ .X }}: #'}}",
			"\"n\": \"010\"\n    \"on\": \"no\"\n", "\"true\": "},
	} {
		if got := render(t, test.file); !strings.Contains(got, test.want) || strings.Contains(got, test.unwanted) {
			t.Errorf("want %q and not %q from:\n%s", test.want, test.unwanted, test.file)
		}
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	for _, name := range []string{"garden.yaml", "seed.yaml"} {
		clean := string(must(os.ReadFile("../../../config/installer/" + name)))
		want := render(t, clean)
		for variant, file := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"byte order mark": "\ufeff" + clean,
			"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
			"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
			"JSON":            string(must(yaml.YAMLToJSON([]byte(clean)))),
			"no last newline": strings.TrimSpace(clean),
			"%YAML 1.1":       "%YAML 1.1\n---\n" + clean,
			"%YAML 1.2":       "%YAML 1.2\n---\n" + clean,
			"JSON among ---":  "---\n" + string(must(yaml.YAMLToJSON([]byte(clean)))) + "\n---\n",
			"a last line of 4096 bytes": strings.Replace(clean, "apiVersion: garden-installer/v1alpha1\n", "", 1) +
				fmt.Sprintf("%-4096s", "apiVersion: garden-installer/v1alpha1"),
		} {
			if render(t, file) != want {
				t.Errorf("%s with %s gives another result", name, variant)
			}
		}
	}
	plain := render(t, validSeed+
		"loadBalancer: {annotations: {a: b}}\nexposureClassHandlers: [{name: h, loadBalancerAnnotations: {a: b, c: d}}]")
	if render(t,
		validSeed+"loadBalancer: {annotations: &x {a: b}}\nexposureClassHandlers: [{name: h, loadBalancerAnnotations: {<<: "+
			"*x, c: d}}]") != plain {
		t.Error("anchors give another result")
	}
}

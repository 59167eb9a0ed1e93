package recorded

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/garden-admission/test/internal/rig"
)

// hack/record sets these.
var (
	controller = flag.String("controller", "", "the binary whose verdicts are written into testdata")
	suites     = flag.String("suites", "", "the suites to record (default: all)")
)

func TestMain(m *testing.M) { rig.Main(m) }

// TestRecord records the given controller. Without one, it tests the recorder on a suite of its own.
func TestRecord(t *testing.T) {
	if *controller == "" {
		testTheRecorder(t)
		return
	}
	names := strings.Fields(*suites)
	if len(names) == 0 {
		names = Names()
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Logf("verdicts changed: %d", record(t, *controller, "testdata/"+name+".json.gz"))
		})
	}
}

func testTheRecorder(t *testing.T) {
	const deletion = `"path":"/webhooks/validate-namespace-deletion","review":{"apiVersion":"admission.k8s.io/v1",
		"kind":"AdmissionReview","request":{"uid":"u","operation":"DELETE","name":"garden-a",
		"kind":{"version":"v1","kind":"Namespace"},"resource":{"version":"v1","resource":"namespaces"},
		"oldObject":{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"garden-a"}}}}`
	suite := strings.NewReplacer("\n", "", "\t", "").Replace(`{"objects":[
		{"apiVersion":"core.gardener.cloud/v1beta1","kind":"BackupBucket","metadata":{"name":"${uid:Seed//eu}"},
			"spec":{"seedName":"eu"}},
		{"apiVersion":"core.gardener.cloud/v1beta1","kind":"Seed","metadata":{"name":"eu"}},
		{"apiVersion":"core.gardener.cloud/v1beta1","kind":"Project","metadata":{"name":"a"},"spec":{"namespace":"garden-a"}},
		{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"garden-a",
			"labels":{"gardener.cloud/role":"project","project.gardener.cloud/name":"a"}}}],
		"cases":[{"name":"<new>",` + deletion + `,"want":WANT},{"corrected":"why",` + deletion + `,"want":{"allowed":true}}],
		"users":{"eu":{"username":"gardener.cloud:system:seed:eu","groups":["gardener.cloud:system:seeds"]}},
		"rows":[{"path":"/webhooks/auth/seed","user":"eu","verbs":["patch","deletecollection"],"allowed":ALLOWED,
			"target":{"group":"core.gardener.cloud","resource":"backupbuckets","name":"${uid:Seed//eu}"}}]}`)
	folder := t.TempDir()
	file := filepath.Join(folder, "suite.json.gz")
	write(t, file, []byte(strings.NewReplacer("WANT", `{"allowed":true}`, "ALLOWED", "[]").Replace(suite)))

	changed := record(t, rig.Binary(t), file)
	want := strings.NewReplacer("WANT", `{"allowed":false,"code":403}`, "ALLOWED", `["patch"]`).Replace(suite)
	if got := string(unpack(t, os.DirFS(folder), "suite.json.gz")); got != want || changed != 2 {
		t.Errorf("%d verdicts changed; got\n%s\nwant\n%s", changed, got, want)
	}
}

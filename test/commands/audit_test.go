package commands_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/rig"
)

const coreAPI = "/apis/core.gardener.cloud/v1beta1"

// loggedEvent is a model-made event of aws-eu's gardenlet. Its last members replace earlier ones.
func loggedEvent(id int, verb, uri, more string) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":"%d","stage":"ResponseComplete","verb":%q,"requestURI":%q,`+
		`"user":{"username":"gardener.cloud:system:seed:aws-eu","groups":["gardener.cloud:system:seeds"]},`+
		`"requestReceivedTimestamp":"2026-01-02T03:04:05Z","responseStatus":{"code":200},`+
		`"annotations":{"authorization.k8s.io/decision":"allow"}%s}`+"\n", id, verb, uri, more)
}

func TestReachNamesWhatWasCreated(t *testing.T) {
	const secrets = "/api/v1/namespaces/garden-shop/secrets"
	var kube, aggregated string
	for i := range 13 { // more than an abridged list has
		kube += loggedEvent(i, "create", coreAPI+"/backupbuckets", "")
		aggregated += loggedEvent(i, "create", coreAPI+"/backupbuckets",
			fmt.Sprintf(`,"objectRef":{"name":"loot-%c"}`, 'a'+i))
	}
	aggregated = strings.Replace(aggregated, `"allow"`, `"allow","client-writes.gardener.cloud/matching-buckets":"x"`, 1)
	kube += loggedEvent(20, "create", secrets,
		`,"responseObject":{"metadata":{"name":"made-x7k"},"data":{"key":"hunter2"}}`) +
		loggedEvent(21, "create", secrets+"?dryRun=All", `,"objectRef":{"name":"only-tried"}`) +
		loggedEvent(22, "patch", secrets+"/dns-credentials?dryRun=All", "") +
		loggedEvent(23, "delete", secrets+"/doubtful?dryRun=All", "") +
		loggedEvent(24, "delete", secrets+"/probed", `,"impersonatedUser":{"username":"gardener.cloud:system:seed:aws-eu",`+
			`"groups":["gardener.cloud:system:seeds"],"extra":{"garden-admission/hypothetical":["true"]}}`)
	term := newTerminal(t)
	term.write("kube.log", kube)
	term.write("gardener.log", aggregated)
	const reach = "gac reach --seed aws-eu --sample --audit-log "
	for _, logs := range []string{"kube.log gardener.log", "gardener.log --audit-log kube.log", "."} {
		term.expect(reach+logs, 0, "audit log: 14 objects", "create of loot-a  OBJECTED TO by matching-buckets",
			"create of loot-m\n", "create of garden-shop/made-x7k", "requests: 17;", "wrote nothing: 3", "READ (dry run)",
			"still exist: secrets garden-shop/doubtful", "reads were not logged",
			"!name is missing", "!only-tried", "!probed", "!hunter2", "!not in the audit log\n")
	}
	term.expect(reach+"kube.log", 0, "The name is missing for 13 created objects", "only gardener-apiserver's log",
		"backupbuckets: create of objects that the log does not name")
	term.expect("gac reach --seed aws-eu --sample kube.log", 2, "kube.log")
}

func TestCompareGivesNoAllClearForWhatWasNotLogged(t *testing.T) {
	term := newTerminal(t)
	write := loggedEvent(1, "patch", coreAPI+"/seeds/aws-eu/status", "")
	term.write("writes.log", write)
	term.write("altered.log", strings.ReplaceAll(loggedEvent(2, "get", coreAPI+"/seeds/aws-eu", ""), ".k8s.", "_k8s_"))
	const compare = "gac compare --sample --audit-log writes.log"
	term.expect(compare, 0, "1 replayed request of a partial log", "no get of a Secret, no list or watch", "audit policy",
		"not tried: pinned-selectors", "!object to no request")
	term.expect(compare+" altered.log", 2, "authorization.k8s.io/decision is missing from 1 successful request")
}

func TestTheCommandThatAnErrorGivesMendsTheLog(t *testing.T) {
	term, event := newTerminal(t), loggedEvent(1, "get", coreAPI+"/seeds/aws-eu", "")
	for _, export := range []string{
		fmt.Sprintf(`{"labels":{"job":"audit"},"line":%q}`, event),
		fmt.Sprintf(`{"data":{"values":[["1",%q]]}}`, `{"items":[`+event+"]}"),
		`{"hits":{"hits":[{"_source":` + event + "}]}}",
		"2026-01-02T03:04:05Z stdout F " + event,
		`{"items":[` + strings.ReplaceAll(event, ".k8s.", "_k8s_") + "]}",
	} {
		term.write("export", export)
		got := term.run("gac compare --sample --audit-log export")
		mend := regexp.MustCompile(`jq .*'`).FindString(got.stderr)
		if got.code != 2 || mend == "" || !strings.Contains(page(t, "audit-logs.md"), mend) {
			t.Fatalf("%s: got %+v", export, got)
		}
		term.expect(mend+" export | gac compare --sample --audit-log -", 0, "No differences in 1 replayed")
	}
}

func TestCompareFailsForAnUnsupportedGardener(t *testing.T) {
	server := rig.NewServer(t, "")
	garden := rig.StartGarden(t, rig.AuthorizerChain(t, server.URL, server.CertDir, 30*time.Second))
	garden.Put(t, sample.Garden())
	garden.AwaitCaches(t)
	server.Section("gardenClientConnection")["kubeconfig"] = garden.Kubeconfig
	server.Start(t).WaitReady(t)
	term := newTerminal(t)
	term.write("audit.log", loggedEvent(1, "get", coreAPI+"/seeds/aws-eu", ""))
	for version, code := range map[string]int{"v1.150.0": 0, "v1.999.0": 1} {
		info := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: gardener.PublicNamespace, Name: gardener.InfoConfigMap},
			Data:       map[string]string{"gardenerAPIServer": "version: " + version},
		}
		rig.Must(t, garden.Admin.Update(t.Context(), info))
		for _, flags := range []string{"--questions 20", "--audit-log audit.log"} {
			term.expect("gac compare --fail-on unexplained --kubeconfig "+garden.Kubeconfig+" "+flags, code,
				"No differences", "Gardener "+version+[]string{" is supported", " is NOT supported"}[code])
		}
	}
}

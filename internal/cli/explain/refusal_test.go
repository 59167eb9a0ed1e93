package explain

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
)

func TestARefusalIsReadHoweverItWasEscaped(t *testing.T) {
	const denied = `admission webhook "seed-restriction.gardener.cloud" denied the request: `
	seed, shoot := query.IdentityOf(gardener.ByLabel("s")), query.IdentityOf(gardener.ByLabel("p/a"))
	extension := query.Identity{User: "system:serviceaccount:seed-s:extension-x",
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:seed-s", "system:authenticated"}}
	for _, c := range []struct {
		line   string
		who    query.Identity
		action string
	}{
		{`shoots.core.gardener.cloud "a" is forbidden: User "gardener.cloud:system:seed:s" cannot patch ` +
			`resource "shoots/status" in API group "core.gardener.cloud" in the namespace "p": no`,
			seed, "patch shoots.core.gardener.cloud a -n p --subresource status"},
		{`failed to list "x": secrets is forbidden: User "gardener.cloud:system:shoot:p:a" cannot list ` +
			`resource "secrets" in API group "" at the cluster scope`, shoot, "list secrets"},
		{`namespaces "p" is forbidden: User "system:serviceaccount:seed-s:extension-x" cannot get ` +
			`resource "namespaces" in API group "" in the namespace "p"`, extension, "get namespaces p -n p"},
		{"Error from server: " + denied + "Secret p/a.monitoring does not belong to s",
			seed, "create secrets a.monitoring -n p"},
		{denied + "BackupBucket b does not belong to p/a.", shoot, "create backupbuckets.core.gardener.cloud b"},
		{`INFO Hardening finding {"rule": "own-objects", "mode": "audit", "user": "gardener.cloud:system:seed:s", ` +
			`"request": "CREATE leases.coordination.k8s.io n/l", "message": "m"}`,
			seed, "create leases.coordination.k8s.io l -n n"},
	} {
		for _, text := range []string{
			c.line, `{"error":` + strconv.Quote(c.line) + `,"more":"x"}`, strconv.Quote(strconv.Quote(c.line)),
			strings.ReplaceAll(c.line, `"`, `\u0022`), strings.ReplaceAll(c.line, " ", "\r\n  "),
			"starting\n" + c.line + "\nstopping\n",
		} {
			got, err := parseRefusal(text)
			if err != nil || got.question == nil || !reflect.DeepEqual(got.question.Identity, c.who) ||
				got.question.Action.String() != c.action {
				t.Errorf("%s: got %+v, %v", text, got.question, err)
			}
		}
	}
}

func TestALoggedRequestIsReadBack(t *testing.T) {
	for _, want := range []query.Action{
		{Verb: "get", Resource: "secrets", Namespace: "p", Name: "a.b"},
		{Verb: "patch", Group: gardener.CoreGroup, Resource: "seeds", Subresource: "status", Name: "s"},
		{Verb: "delete", Group: gardener.RBACGroup, Resource: "clusterrolebindings", Name: "a:b:c"},
		{Verb: "list", Resource: "secrets", LabelSelector: "a in (b,c),!d"},
		{Verb: "watch", Resource: "secrets", Namespace: "p", FieldSelector: `a=b\,c,d!=e`},
		{Verb: "list", Resource: "secrets", Namespace: "p", Name: "n", LabelSelector: "a/b=true", FieldSelector: "c=d"},
	} {
		var got query.Action
		logged := query.Question{Action: want}.Request().String()
		if err := readRequest(&got, logged); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", logged, got, err)
		}
	}
}

const statusPatch = `shoots.core.gardener.cloud "my-shoot" is forbidden: User "gardener.cloud:system:seed:aws-eu" ` +
	`cannot patch resource "shoots/status" in API group "core.gardener.cloud" in the namespace "garden-shop"`

var pastedLines = []string{
	statusPatch,
	`secrets "a.b" is forbidden: User "system:serviceaccount:seed-s:extension-x" cannot watch resource "secrets" ` +
		`in API group "" in the namespace "garden"`,
	`seeds.core.gardener.cloud is forbidden: User "gardener.cloud:system:seed:s" cannot list resource "seeds" ` +
		`in API group "core.gardener.cloud" at the cluster scope`,
	`{"user":"gardener.cloud:system:seed:s","request":"patch shoots.core.gardener.cloud/status garden/a-b"}`,
}

func questionIn(text string) string {
	r, err := parseRefusal(text)
	if err != nil || r.question == nil {
		return ""
	}
	return r.question.String()
}

func TestWhatAChatDoesToALineIsUndone(t *testing.T) {
	const host = "gardener.cloud"
	for _, change := range [][2]string{
		{`"`, "&quot;"}, {`"`, "&amp;#34;"}, {`"`, "”"}, {`"`, "„"}, {" ", "\u00a0"}, {" ", "&nbsp;"}, {" ", "\n> > "},
		{" ", "\n&gt; "}, {" ", "<br>"}, {" ", `\n`}, {"-", "-\n  "}, {".", ".\u200b"}, {"is", "\x1b[1mis\x1b[0m"},
		{host, "[" + host + "](http://" + host + "/)"}, {host, "<http://" + host + "|" + host + ">"},
	} {
		text := "```\n" + strings.ReplaceAll(statusPatch, change[0], change[1]) + "\n```"
		if got := questionIn(text); got != questionIn(statusPatch) || got == "" {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestAChangedLineGivesItsQuestionOrNone(t *testing.T) {
	for _, line := range pastedLines {
		want := questionIn(line)
		if want == "" {
			t.Fatalf("%s gives no question", line)
		}
		var texts []string
		for i := range line {
			texts = append(texts, line[:i], line[i:], line[:i]+"\n> "+line[i:])
			for _, mark := range []string{"...", "…", "[...]", "**", "`", "\n# "} {
				texts = append(texts, line[:i]+mark+line[i:], line[:i]+mark+line[min(len(line), i+4):])
			}
		}
		for _, change := range [][2]string{{"-", "–"}, {"-", `\-`}, {"core.", "http://core."}, {":seed:", "🌱"},
			{`"gardener.`, `"https://gardener.`}, {`"`, `""`}, {`"`, "'"}, {"gardener.cloud", "gardener[.]cloud"}} {
			texts = append(texts, strings.ReplaceAll(line, change[0], change[1]))
		}
		for _, text := range texts {
			if got := questionIn(text); got != "" && got != want {
				t.Errorf("%s\nis read as %s", text, got)
			}
		}
	}
}

package explorer

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/pkg/graph"
)

func (e element) href(t *testing.T, selector string) string {
	t.Helper()
	found := e.all(selector)
	if len(found) == 0 {
		t.Fatalf("the page has no %s: %q", selector, e.texts("h1"))
	}
	return found[0].attribute("href")
}

func TestEveryObjectsPageNamesEverySeedThatMayGetIt(t *testing.T) {
	s := sampleSite(t)
	page, ev := graphPages[0], query.NewEvaluator(s.set)
	all, _ := page.read(s.set).vertices(filter{})
	for _, v := range all {
		var want []string
		for _, seed := range gardener.Labels(query.NewEvaluator(s.set).Clients(authorizer.Seed)) {
			question := query.Question{Identity: query.IdentityOf(gardener.ByLabel(seed)), Action: query.ActionOn("get", v)}
			if answer, err := ev.Explain(t.Context(), question); err != nil || answer.Allowed || answer.Granted {
				want = append(want, "Seed "+seed)
			}
		}
		got := s.get(t, page.ObjectURL(v, 1)).texts("#audience .vertex")
		slices.Sort(got)
		same(t, v.String(), got, want...)
	}
	dns := s.get(t, "kind=Secret&name=checkout.ssh-keypair&may=delete")
	same(t, "a seed's link", s.get(t, dns.href(t, "#audience .vertex")).texts(".asked"),
		"gardener.cloud:system:seed:aws-eu: delete secrets checkout.ssh-keypair in garden-shop")
}

func TestALongListOfClientsSaysThatItIsCut(t *testing.T) {
	var objects []string
	for i := range mostClients + 3 {
		objects = append(objects, shoot("a", fmt.Sprint("s", i), fmt.Sprint("s", i), `,"cloudProfileName":"aws"`))
	}
	page := siteWith(t, objects...).get(t, "kind=CloudProfile&name=aws")
	if got := len(page.all("#audience .vertex")); got != mostClients ||
		!strings.Contains(page.texts("#audience .notice")[0], "3 others") {
		t.Errorf("%d clients, and %q", got, page.texts("#audience .notice"))
	}
}

func TestADrawingIsMarkedExactlyIfItIsCutOff(t *testing.T) {
	s := sampleSite(t)
	r := graphPages[0].read(s.set)
	all, _ := r.vertices(filter{})
	for i, v := range all {
		hops := 1 + i%mostHops
		drawn, whole := r.surround(v, nil, hops, incoming, outgoing), r.surround(v, nil, len(all), incoming, outgoing)
		page := s.get(t, r.ObjectURL(v, hops))
		if len(drawn.boxOf) < len(whole.boxOf) && (len(page.all(".stub")) == 0 || len(page.all("#cut-off")) == 0) {
			t.Errorf("%s is cut off after %d hops, and does not say so", v, hops)
		}
	}
	same(t, "a whole drawing", s.get(t, "kind=Secret&name=gcp-credentials&hops=3").texts("#cut-off"))
}

func TestAReachHoldsGrandchildrenAndBlanketPermissions(t *testing.T) {
	var objects []string
	for parent, child := range map[string]string{"root": "child", "child": "grandchild", "grandchild": "fourth"} {
		objects = append(objects, shoot("garden", child, parent, ""), core("Seed", "", child, `"spec":{}`),
			fmt.Sprintf(`{"apiVersion":"seedmanagement.gardener.cloud/v1alpha1","kind":"ManagedSeed",
			"metadata":{"namespace":"garden","name":%q},"spec":{"shoot":{"name":%[1]q}}}`, child))
	}
	for i := range 30 {
		objects = append(objects, shoot("garden-deep", fmt.Sprint("s", i), "fourth", ""))
	}
	s := siteWith(t, objects...)
	page := s.get(t, s.get(t, "kind=Seed&name=root&hops=6").href(t, "#to-reach"))
	same(t, "the seeds", page.texts("#children a"), "Seed child", "Seed fourth", "Seed grandchild")
	if listed := fmt.Sprint(page.texts("#permissions li")); !strings.Contains(listed, "seed-root") {
		t.Errorf("the permissions are %s", listed)
	}
	found, err := query.NewEvaluator(s.set).Reach(t.Context(), query.IdentityOf(gardener.ByLabel("root")), query.Scope{})
	must(t, err)
	var got, want []string
	for _, object := range found.Objects {
		want = append(want, query.Describe(object.Vertex))
	}
	for got = page.texts("#found td a"); page.next() != ""; got = append(got, page.texts("#found td a")...) {
		page = s.get(t, page.next())
	}
	if same(t, "the objects", got, want...); len(got) <= pageSize || !slices.Contains(got, "Shoot garden-deep/s29") {
		t.Errorf("only %d objects", len(got))
	}
	same(t, "one kind", s.get(t, "reach=grandchild&kind=ManagedSeed").texts("#found td a"),
		"ManagedSeed garden/fourth", "ManagedSeed garden/grandchild")
}

func TestAMisspeltQuestionGetsASuggestionAndNoVerdict(t *testing.T) {
	s := sampleSite(t)
	const question = "verb=delete&resource=secrets&seed=aws-eu&namespace=garden-shop&name=aws-credentials"
	for _, typo := range [][2]string{
		{"aws-credentials", "aws-credentilas"}, {"aws-credentials", "AWS-Credentials"}, {"garden-shop", "garden-shp"},
		{"garden-shop", "garden-research"}, {"namespace=garden-shop&name=aws-", "name=garden-shop/asw-"},
		{"garden-shop", ""}, {"aws-eu", "aws-ue"}, {"aws-eu", "AWS-EU"}, {"shop&name=aws", "Shop&name=asw"},
	} {
		page := s.get(t, strings.Replace(question, typo[0], typo[1], 1))
		same(t, typo[1], page.texts("h1"), "Check the question")
		same(t, typo[1], s.get(t, page.href(t, "#suggestion")).texts(".asked"), s.get(t, question).texts(".asked")...)
		if len(s.get(t, page.href(t, "#as-typed")).all("#answer")) != 1 {
			t.Errorf("%s cannot be asked as typed", typo[1])
		}
	}
	for asked, want := range map[string]string{
		"seed=nowhere&verb=get&resource=seeds": "List the seeds",
		"reach=gcp-su":                         "Did you mean gcp-us?",
		shootPath + "?reach=garden-shop/egde":  "Did you mean garden-shop/edge?",
		"seed=aws-eu&verb=delete&resource=secrets&namespace=garden-shop&name=Stray": "List those that the graph has",
	} {
		same(t, asked, s.get(t, asked).texts("#suggestion"), want)
	}
}

func TestSearchTakesWhatPeopleType(t *testing.T) {
	s := sampleSite(t)
	for text, want := range map[string]string{
		"projects": "Project ", "BackupEntries": "BackupEntry ", "cm audit": "ConfigMap garden-shop/audit-policy",
		"  dns-credentials ": "Secret garden-shop/dns-credentials", `"checkout" shoots`: "Shoot garden-shop/checkout",
		"dns-credentilas": "Secret garden-shop/dns-credentials", "audit-policies": "ConfigMap garden-shop/audit-policy",
		"shoot chekout": "Shoot garden-shop/checkout", "secrte reserch": "Secret garden-research/",
	} {
		best := s.get(t, s.get(t, "q="+url.QueryEscape(text)).href(t, "#found td a")).texts("h1")[0]
		if !strings.HasPrefix(best, want) {
			t.Errorf("%q first finds %s, want %s", text, best, want)
		}
	}
	same(t, "spaces in a filter", s.get(t, "kind=Shoot&name=+checkout+").listed(), "Shoot:garden-shop/checkout")
	same(t, "a filter that finds nothing", s.get(t, "kind=shoots&name=chekout").texts("#found td a")[:1], "checkout")
}

func TestSwitchingGraphsKeepsTheQuery(t *testing.T) {
	s := sampleSite(t)
	for asked, want := range map[string]string{
		"q=edge": "Search for “edge”", "kind=Shoot&name=edge": "Shoot garden-shop/edge",
		"seed=aws-eu&verb=get&resource=secret&namespace=garden-shop&name=edge-credentials": "Secret garden-shop/edge-" +
			"credentials",
	} {
		other := s.get(t, asked).all("header nav a")[1].attribute("href")
		if same(t, asked, s.get(t, other).texts("h1"), want); !strings.HasPrefix(other, shootPath) {
			t.Errorf("%s leads to %s", asked, other)
		}
	}
}

func TestTheStartPageOfALargeGardenIsSmall(t *testing.T) {
	s := siteWith(t, generated(4000)...)
	same(t, "the overview", s.get(t, "").texts("#overview a"), "40 Seeds", "0 ManagedSeeds", "400 Projects",
		"4000 Shoots")
	for _, address := range []string{"", s.get(t, "").href(t, "#overview a")} {
		if size := s.call(address).Body.Len(); size > 50<<10 || len(s.get(t, address).listed()) != 40 {
			t.Errorf("%q takes %d bytes", address, size)
		}
	}
	if got := len(s.get(t, "kind=Seed").lines()); got < 8000 {
		t.Errorf("the list that scripts read has only %d lines", got)
	}
}

func TestAVerdictIncludesAdmission(t *testing.T) {
	s := sampleSite(t)
	for asked, want := range map[string]string{
		"seed=aws-eu&resource=secrets&namespace=garden-shop&name=checkout.ssh-keypair": "✓ Allowed",
		"seed=gcp-us&resource=secrets&namespace=garden-shop&name=catalog.ssh-keypair":  "✕ Refused in admission",
		"seed=gcp-us&resource=secrets&namespace=garden-shop":                           "✓ Authorized, but admission decides",
	} {
		same(t, asked, s.get(t, "verb=create&"+asked).texts("h1"), want)
	}
}

func TestNoAnswerSpeaksOfFlags(t *testing.T) {
	s, flag := sampleSite(t), regexp.MustCompile(`\s--?[a-z][a-z-]*\s`)
	for _, object := range []graph.Vertex{{Kind: "Secret", Namespace: "garden-shop", Name: "aws-credentials"},
		{Kind: "Secret", Name: "x"}, {Kind: "Shoot"}, {Kind: "Seed", Namespace: "a", Name: "aws-eu"}} {
		for _, verb := range query.Verbs {
			address := graphPages[0].questionURL(graph.Vertex{Name: "gcp-us"}, query.ActionOn(verb, object))
			for _, more := range []string{"", "&subresource=exec&selector=a&field-selector=a%3Db"} {
				if found := flag.FindString(s.get(t, address+"&exact=1"+more).texts("main")[0]); found != "" {
					t.Errorf("%s speaks of %s", address, found)
				}
			}
		}
	}
}

func TestAnUnknownNameGetsNoVerdict(t *testing.T) {
	s := sampleSite(t)
	for _, asked := range []string{"verb=get&name=dns-creds", "verb=delete&name=dns-cerdentails"} {
		page := s.get(t, "seed=aws-eu&resource=secrets&namespace=garden-shop&"+asked)
		if doubt := fmt.Sprint(page.texts("#doubt")); !strings.Contains(doubt, "Nothing in the garden refers to") ||
			len(page.all("#answer")) > 0 {
			t.Errorf("%s: the page says %s", asked, page.texts("main"))
		}
		offered := s.get(t, page.href(t, "#suggestion")).texts("#found td a")
		if !slices.Contains(offered, "dns-credentials") {
			t.Errorf("%s: the suggestion leads to %q", asked, offered)
		}
	}
}

func TestTheNeighboursOfASharedObjectArePaged(t *testing.T) {
	s := siteWith(t, generated(450)...)
	const profile = "kind=CloudProfile&name=aws"
	isNeighbour := func(line string) bool { return strings.Contains(line, "Shoot:") }
	var paged []string
	for next := profile + "&hops=3"; next != ""; {
		if size := s.call(next).Body.Len(); size > 80<<10 {
			t.Fatalf("%s takes %d bytes", next, size)
		}
		page := s.get(t, next)
		paged, next = append(paged, page.lines()[2:]...), page.next()
	}
	if len(paged) != 450 || !isNeighbour(paged[0]) {
		t.Fatalf("the pages list %d neighbours", len(paged))
	}
	same(t, "the list that scripts read", s.get(t, profile).lines()[2:], paged...)
	same(t, "the link home", []string{s.get(t, profile).href(t, "#home")}, seedPath)
}

func TestGrantsAndQuarantinesShow(t *testing.T) {
	s := siteWith(t, shoot("a", "x", "one", ""),
		`{"apiVersion":"v1","kind":"Secret","metadata":{"namespace":"garden","name":"dns",
		"annotations":{"garden-admission/allowed-seeds":"one"}}}`,
		`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"seed-one","labels":{"garden-admission/quarantine":""}}}`)
	var granted []string
	for _, row := range s.get(t, "reach=one").all("#found tr") {
		if row.all(".granted") != nil {
			granted = append(granted, row.texts("a")...)
		}
	}
	same(t, "granted", granted, "Secret garden/dns")
	const question = "seed=one&verb=get&resource=shoots&name=a/x"
	same(t, "the reason", s.get(t, question).texts("#reason"), "quarantined")
	for _, address := range []string{"reach=one", "kind=Shoot&name=x", question} {
		if text := s.get(t, address).texts("main")[0]; !strings.Contains(text, "In quarantine: one.") {
			t.Errorf("%s says %s", address, text)
		}
	}
}

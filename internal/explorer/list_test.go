package explorer

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/garden-admission/pkg/graph"
)

func TestTheListHasGardenersLines(t *testing.T) {
	s := siteWith(t, shoot("garden-a", "x", "one", ""), core("Project", "", "a", `"spec":{"namespace":"garden-a"}`),
		core("BackupEntry", "garden-a", "x", `"spec":{"seedName":"one","bucketName":"b"}`))
	same(t, "a vertex with both lists", s.get(t, "kind=Namespace").lines(),
		"| # Namespace:garden-a", "|   <- (incoming) (1)", "|     Project:a", "|   -> (outgoing) (1)",
		"|     Shoot:garden-a/x")
	same(t, "an edge that is stated twice, and an empty list", s.get(t, "kind=Seed").lines(),
		"| # Seed:one", "|   <- (incoming) (2)", "|     BackupEntry:garden-a/x", "|     Shoot:garden-a/x")
	if got := s.call("").Header().Get("Content-Type"); got != "text/html; charset=utf-8" {
		t.Errorf("the content type is %q", got)
	}
}

func TestTheListIsThePlainReadingOfEachGraph(t *testing.T) {
	s := sampleSite(t)
	for _, page := range graphPages {
		g, now := page.Graph(s.set.Garden), s.set.Now()
		all := g.Vertices(now, func(graph.Vertex) bool { return true })
		var want []string
		for _, v := range all {
			want = append(want, "| # "+v.String())
			for i, heading := range []string{"<- (incoming)", "-> (outgoing)"} {
				var neighbours []string
				for _, other := range all {
					ends := [2]graph.Vertex{other, v}
					if slices.ContainsFunc(g.Outgoing(ends[i]), func(h graph.Hop) bool { return h.To == ends[1-i] && h.Open(now) }) {
						neighbours = append(neighbours, "|     "+other.String())
					}
				}
				if neighbours != nil {
					want = append(append(want, fmt.Sprintf("|   %s (%d)", heading, len(neighbours))), neighbours...)
				}
			}
		}
		if len(all) < 50 {
			t.Fatalf("the sample's %s graph has only %d vertices", page.Name, len(all))
		}
		same(t, page.Path, s.get(t, page.Path).lines(), want...)
	}
}

func TestFiltersMatchExactlyAndAllMustHold(t *testing.T) {
	s := siteWith(t, shoot("a", "x", "x", ""), shoot("a", "xy", "x", ""), shoot("b", "x", "x", ""))
	for query, want := range map[string][]string{
		"kind=Shoot":                      {"Shoot:a/x", "Shoot:a/xy", "Shoot:b/x"},
		"kind=Shoot&namespace=&name=":     {"Shoot:a/x", "Shoot:a/xy", "Shoot:b/x"},
		"kind=Shoot&name=x":               {"Shoot:a/x", "Shoot:b/x"},
		"namespace=b&name=x":              {"Shoot:b/x", "ShootState:b/x"},
		"kind=Seed&kind=Shoot":            {"Seed:x"},
		"kind=&kind=Seed&name=xy&other=1": {"Shoot:a/xy", "ShootState:a/xy"},
		"kind=shoot":                      nil,
		"kind=Seed&namespace=a":           nil,
	} {
		same(t, query, s.get(t, query).listed(), want...)
	}
}

func TestEachPartOfANameFiltersOnItsOwnPage(t *testing.T) {
	s := sampleSite(t)
	for _, path := range []string{seedPath, shootPath} {
		var links []string
		for _, a := range s.get(t, path+"?kind=Shoot&name=edge").all("#vertices h3 a") {
			links = append(links, a.attribute("href"))
		}
		same(t, path, links, path+"?kind=Shoot", path+"?kind=Shoot&namespace=garden-shop",
			path+"?kind=Shoot&namespace=garden-shop&name=edge")
	}
}

func TestSeedsAreAssumedAbove2000Vertices(t *testing.T) {
	// A Shoot brings nine vertices, its Namespace and its Seed. One of the nine is also named by a field, and counts once.
	objects := []string{shoot("a", "x", "one",
		`,"resources":[{"resourceRef":{"apiVersion":"v1","kind":"Secret","name":"x.monitoring"}}]`)}
	for i := range 2000 - 11 {
		objects = append(objects, core("Project", "", fmt.Sprint("p", i), `"spec":{"namespace":"a"}`))
	}
	if got := len(siteWith(t, objects...).get(t, "").listed()); got != 2000 {
		t.Errorf("%d of 2000 vertices are listed", got)
	}
	s := siteWith(t, append(objects, core("Project", "", "last", `"spec":{"namespace":"a"}`))...)
	same(t, "2001 vertices", s.get(t, "").listed(), "Seed:one")
	same(t, "empty filters", s.get(t, "kind=&namespace=&name=").listed(), "Seed:one")
	same(t, "a filter", s.get(t, "name=last").listed(), "Project:last")
	if !strings.Contains(s.call("").Body.String(), `<option value="Seed" selected>`) {
		t.Error("the form does not show the assumed kind")
	}
}

func TestALargeListIsWholeUnlessItsPagesAreAskedFor(t *testing.T) {
	s := siteWith(t, generated(250)...)
	whole := s.get(t, "kind=Shoot")
	var paged []string
	pages := 0
	for next := whole.all("#vertices h3 a")[0].attribute("href"); next != ""; pages++ {
		page := s.get(t, next)
		paged, next = append(paged, page.listed()...), page.next()
	}
	if len(paged) != 250 || pages != 3 {
		t.Errorf("%d shoots on %d pages", len(paged), pages)
	}
	same(t, "all pages", paged, whole.listed()...)
	same(t, "a page past the end", s.get(t, "kind=Shoot&page=9").listed(), paged[200:]...)
}

func TestAClosedBootstrapWindowShowsNoEdge(t *testing.T) {
	s := siteWith(t, core("Seed", "", "one", `"status":{"clientCertificateExpirationTimestamp":"2040-01-01T00:00:00Z"}`),
		`{"apiVersion":"seedmanagement.gardener.cloud/v1alpha1","kind":"Gardenlet",
		"metadata":{"namespace":"garden","name":"one"}}`)
	for year, shown := range map[int]bool{2039: false, 2041: true} {
		s.set.Now = func() time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
		s.pages = Pages(s.set, "")
		if got := strings.Contains(s.call("kind=Gardenlet&name=one").Body.String(), "bootstrap-token-"); got != shown {
			t.Errorf("in %d the token is shown: %t", year, got)
		}
	}
}

func TestSearch(t *testing.T) {
	s := sampleSite(t)
	for text, want := range map[string][]string{
		"CREDENTIALS research":               {"archive-credentials", "gcp-credentials", "gcp"},
		" Secret:garden-shop/aws-credential": {"aws-credentials"},
		"gcp-us seed":                        {"gcp-us", "gcp-us", "seed-gcp-us"},
		"no-such-thing":                      nil,
	} {
		same(t, text, s.get(t, "q="+url.QueryEscape(text)).texts("#found td a"), want...)
	}
	best := s.get(t, "q=shoot+checkout").all("#found td a")[0]
	same(t, "the best match", s.get(t, best.attribute("href")).listed(), "Shoot:garden-shop/checkout")
}

func TestBadParametersAreNamed(t *testing.T) {
	s := sampleSite(t)
	for query, want := range map[string]string{
		"q=" + strings.Repeat("a+", 11):                           "at most 10 words",
		"q=a&page=0":                                              "page must be a number",
		"kind=Seed&page=99999999999999999999":                     "page must be a number",
		"kind=Seed&name=aws-eu&hops=7":                            "hops must be a number from 1 to 6",
		"kind=Seed&name=aws-eu&may=own":                           "may must be one of",
		"verb=get&resource=secrets":                               "say who asks",
		"seed=a&as=b&verb=get&resource=secrets":                   "say who asks",
		"seed=aws-eu&verb=get&resource=secrtes":                   `did you mean "secret`,
		"seed=aws-eu&verb=read&resource=secrets":                  "ones: get, list",
		"seed=aws-eu&verb=get&resource=shoots&subresource=stauts": `did you mean "status"`,
		"seed=aws-eu&verb=gte&resource=secrets":                   `did you mean "get"`,
		"seed=aws-eu&verb=list&resource=shoots&selector=%21":      "selector",
		shootPath + "?shoot=edge&verb=get&resource=secrets":       "NAMESPACE/NAME",
	} {
		if got := s.expect(t, query, http.StatusBadRequest).texts(".problem"); len(got) != 1 ||
			!strings.Contains(got[0], want) {
			t.Errorf("%s: the page says %q, want %q", query, got, want)
		}
	}
}

package explorer

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"golang.org/x/net/html"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

type site struct {
	set   *endpoints.Set
	pages map[string]http.Handler
}

func siteOf(t testing.TB, source manifest.Source, overrides config.Overrides) *site {
	t.Helper()
	snapshot, err := manifest.Load(source, logr.Discard())
	must(t, err)
	cfg, _, err := config.Load("", overrides)
	must(t, err)
	set := endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard())
	return &site{set, Pages(set, "")}
}

func sampleSite(t testing.TB) *site { return siteOf(t, sample.Garden(), config.Overrides{}) }

func siteWith(t testing.TB, objects ...string) *site {
	return siteOf(t, sourceOf(objects...), config.Overrides{})
}

func sourceOf(objects ...string) manifest.Source {
	return manifest.Paths([]string{"-"}, strings.NewReader("---\n"+strings.Join(objects, "\n---\n")), nil)
}

func core(kind, namespace, name, rest string) string {
	return fmt.Sprintf(`{"apiVersion":"core.gardener.cloud/v1beta1","kind":%q,"metadata":{"namespace":%q,"name":%q},%s}`,
		kind, namespace, name, rest)
}

func shoot(namespace, name, seed, more string) string {
	return core("Shoot", namespace, name, fmt.Sprintf(`"spec":{"seedName":%q%s},"status":{"seedName":%[1]q}`, seed, more))
}

// generated spreads shoots over 40 seeds, ten to a project, with one CloudProfile for all.
func generated(shoots int) (objects []string) {
	for i := range 40 {
		seed := fmt.Sprint("seed", i)
		objects = append(objects, core("Seed", "", seed, `"spec":{}`), core("BackupBucket", "", seed,
			fmt.Sprintf(
				`"spec":{"seedName":%q,"credentialsRef":{"apiVersion":"v1","kind":"Secret","namespace":"garden","name":"backup"}}`,
				seed)))
	}
	for i := range shoots {
		namespace, name, seed := fmt.Sprint("garden-team", i/10), fmt.Sprint("shoot", i), fmt.Sprint("seed", i%40)
		objects = append(objects, shoot(namespace, name, seed, `,"cloudProfileName":"aws","secretBindingName":"aws"`),
			core("BackupEntry", namespace, name, fmt.Sprintf(`"spec":{"seedName":%q,"bucketName":%[1]q}`, seed)))
		if i%10 == 0 {
			objects = append(objects, core("Project", "", fmt.Sprint("team", i/10),
				fmt.Sprintf(`"spec":{"namespace":%q}`, namespace)),
				core("SecretBinding", namespace, "aws", fmt.Sprintf(`"secretRef":{"namespace":%q,"name":"credentials"}`,
					namespace)))
		}
	}
	return objects
}

// call takes a URL, or only the query of one on the seed graph's page.
func (s *site) call(url string) *httptest.ResponseRecorder {
	if !strings.HasPrefix(url, "/") {
		url = seedPath + "?" + url
	}
	url, _, _ = strings.Cut(url, "#")
	request, response := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
	s.pages[request.URL.Path].ServeHTTP(response, request)
	return response
}

func (s *site) get(t testing.TB, url string) element { return s.expect(t, url, http.StatusOK) }

func (s *site) expect(t testing.TB, url string, status int) element {
	t.Helper()
	response := s.call(url)
	document, err := html.Parse(response.Body)
	must(t, err)
	if response.Code != status {
		t.Fatalf("%s: status %d, want %d: %q", url, response.Code, status, element{document}.texts(".problem"))
	}
	return element{document}
}

type element struct{ *html.Node }

func (e element) attribute(key string) string {
	for _, a := range e.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// all takes steps that are each a tag, #id or .class, and each below the one before.
func (e element) all(selector string) (found []element) {
	step, rest, _ := strings.Cut(selector, " ")
	for node := range e.Descendants() {
		c := element{node}
		if node.Type != html.ElementNode || step != c.Data && step != "#"+c.attribute("id") &&
			(step[0] != '.' || !slices.Contains(strings.Fields(c.attribute("class")), step[1:])) {
			continue
		}
		if rest == "" {
			found = append(found, c)
		} else {
			found = append(found, c.all(rest)...)
		}
	}
	return found
}

func (e element) text() string {
	var text strings.Builder
	for node := range e.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return text.String()
}

func (e element) texts(selector string) (texts []string) {
	for _, found := range e.all(selector) {
		texts = append(texts, found.text())
	}
	return texts
}

// lines gives the vertex list as a script sees it that removes the tags.
func (e element) lines() []string {
	return strings.FieldsFunc(strings.ReplaceAll(e.all("#vertices")[0].text(), "\u00a0", " "), func(c rune) bool {
		return c == '\n'
	})
}

func (e element) listed() (vertices []string) {
	for _, heading := range e.texts("#vertices h3") {
		vertices = append(vertices, strings.TrimPrefix(heading, "| # "))
	}
	return vertices
}

// boxes gives the titles of the drawing's boxes of one class.
func (e element) boxes(class string) (titles []string) {
	for _, b := range e.all("#drawing " + class) {
		if b.Data == "a" {
			titles = append(titles, b.texts("title")...)
		}
	}
	return titles
}

func (e element) next() string {
	for _, a := range e.all(".paging a") {
		if a.attribute("rel") == "next" {
			return a.attribute("href")
		}
	}
	return ""
}

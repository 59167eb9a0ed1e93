package explorer

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

var (
	//go:embed page.html
	pageText string
	//go:embed style.css
	style string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"graphs":    func() []*graphPage { return graphPages },
		"kinds":     func() []*gardener.Resource { return vertexKinds },
		"verbs":     func() []string { return query.Verbs },
		"printable": words.Printable, "key": keyOf, "counted": words.Counted, "join": strings.Join,
		"split": strings.Split, "odd": func(i int) bool { return i%2 == 1 },
	}).Parse(pageText))

	styleDigest = sha256.Sum256([]byte(style))
	policy      = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

	vertexKinds = slices.DeleteFunc(slices.Clone(gardener.Resources), func(r *gardener.Resource) bool {
		return r.Kind == gardener.Events.Kind
	})
)

const (
	seedPath  = "/debug/resource-dependency-graph"
	shootPath = seedPath + "-shoot"
	// mostAtOnce bounds what the pages, which have no login, can take from the webhooks in memory and processors.
	mostAtOnce = 4
)

// graphPage is where one authorizer's graph is shown.
type graphPage struct {
	Path string
	*authorizer.Authorizer
}

var graphPages = []*graphPage{{seedPath, authorizer.Seed}, {shootPath, authorizer.Shoot}}

// reading is a graph at the time of one request. Each call to it is consistent, but writes may fall between two.
type reading struct {
	*graphPage
	garden *state.Garden
	graph  *graph.Graph
	now    time.Time
}

func (p *graphPage) read(set *endpoints.Set) *reading {
	return &reading{p, set.Garden, p.Graph(set.Garden), set.Now()}
}

func (p *graphPage) ObjectURL(v graph.Vertex, hops int) string {
	return p.url(url.Values{"kind": {v.Kind}, "namespace": {v.Namespace}, "name": {v.Name}, "hops": {strconv.Itoa(hops)}})
}

type link struct {
	graph.Vertex
	URL string
}

func (p *graphPage) Link(v graph.Vertex) link { return link{v, p.ObjectURL(v, usualHops)} }

// url leaves out empty parameters, which forms send.
func (p *graphPage) url(query url.Values) string {
	kept := url.Values{}
	for key := range query {
		if value := query.Get(key); value != "" {
			kept.Set(key, value)
		}
	}
	return p.Path + "?" + kept.Encode()
}

type handler struct {
	page *graphPage
	set  *endpoints.Set
	// slots is shared by both pages.
	slots chan struct{}
}

func (h handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-request.Context().Done():
		return
	}
	v := newView(request.Context(), h.set, h.page, request.URL.Query())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	// Going back, Chromium shows even a no-store page as it was left, with the next question typed above its verdict,
	// unless a cookie has changed since. Nothing reads this one.
	http.SetCookie(w, &http.Cookie{Name: "explorer-page", Value: rand.Text(), Path: "/debug", HttpOnly: true,
		SameSite: http.SameSiteStrictMode})
	w.WriteHeader(v.status)

	out := bufio.NewWriterSize(w, 32<<10)
	err := pageTemplate.ExecuteTemplate(out, "top", v)
	if err == nil {
		listWriter{v, out}.write(v.listed)
		err = pageTemplate.ExecuteTemplate(out, "bottom", v)
	}
	if err != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // so that a part of a list never passes for the whole
	}
}

// keyOf gives namespace/name, or the name alone.
func keyOf(v graph.Vertex) string {
	return words.Printable(state.KeyOf(v).String())
}

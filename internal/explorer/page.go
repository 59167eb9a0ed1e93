package explorer

import (
	"fmt"
	"html"
	"net/http"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/pkg/graph"
)

type page struct {
	Path       string
	set        *endpoints.Set
	authorizer *authorizer.Authorizer
}

func newPages(set *endpoints.Set) []*page {
	return []*page{{seedPath, set, authorizer.Seed}, {shootPath, set, authorizer.Shoot}}
}

func (p *page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	for _, v := range p.authorizer.Graph(p.set.Garden).Vertices(p.set.Now(), func(graph.Vertex) bool { return true }) {
		fmt.Fprintln(w, html.EscapeString(v.String()), "<br>")
	}
}

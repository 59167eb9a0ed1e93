package explorer

import (
	"bufio"
	"fmt"
	"html"
	"net/url"
	"slices"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

const (
	// largeGraph is the number of vertices above which an unfiltered list shows only the Seeds.
	largeGraph = 2000
	// longList is the number of neighbours above which their list starts closed.
	longList = 24
)

// filter picks vertices by exact match. An empty part picks all.
type filter struct{ Kind, Namespace, Name string }

func (f filter) accepts(v graph.Vertex) bool {
	return (f.Kind == "" || f.Kind == v.Kind) && (f.Namespace == "" || f.Namespace == v.Namespace) &&
		(f.Name == "" || f.Name == v.Name)
}

// vertices lists what a filter picks, and tells whether the graph is large.
func (r *reading) vertices(f filter) (picked []graph.Vertex, large bool) {
	seen := map[graph.Vertex]bool{}
	picked = r.graph.Vertices(r.now, func(v graph.Vertex) bool {
		if len(seen) <= largeGraph {
			seen[v] = true
		}
		if f == (filter{}) && len(seen) > largeGraph {
			return v.Kind == gardener.Seeds.Kind
		}
		return f.accepts(v)
	})
	large = len(seen) > largeGraph
	if f == (filter{}) && large {
		picked = slices.DeleteFunc(picked, func(v graph.Vertex) bool { return v.Kind != gardener.Seeds.Kind })
	}
	return picked, large
}

// side is one of the two directions from a vertex, and the sign of the columns that lie that way in a drawing.
type side int

const (
	incoming side = -1
	outgoing side = +1
)

func (s side) farEnd(h graph.Hop) graph.Vertex {
	if s == incoming {
		return h.From
	}
	return h.To
}

// hops lists the open edges on one side of a vertex, ordered by their far end.
func (r *reading) hops(v graph.Vertex, s side) []graph.Hop {
	list := r.graph.Outgoing
	if s == incoming {
		list = r.graph.Incoming
	}
	return slices.DeleteFunc(list(v), func(h graph.Hop) bool { return !h.Open(r.now) })
}

// neighbours is hops with one edge for each far end.
func (r *reading) neighbours(v graph.Vertex, s side) []graph.Hop {
	return slices.CompactFunc(r.hops(v, s), func(a, b graph.Hop) bool { return s.farEnd(a) == s.farEnd(b) })
}

// listWriter writes the vertex list. With the tags removed, its lines are those of Gardener's page, which scripts may
// parse. It uses no template, because a list can have half a million links.
type listWriter struct {
	*view
	out *bufio.Writer
}

// write stops when the reader has gone.
func (l listWriter) write(vertices []graph.Vertex) {
	for _, v := range vertices {
		l.text("<article><h3>| # ")
		l.links(v)
		l.text("<br /></h3>\n")
		l.side(v, incoming, "&lt;- (incoming)")
		l.side(v, outgoing, "-> (outgoing)")
		if _, err := l.out.WriteString("</article>\n"); err != nil {
			return
		}
	}
}

func (l listWriter) side(v graph.Vertex, s side, heading string) {
	hops := l.neighbours(v, s)
	if len(hops) == 0 {
		return
	}
	if len(hops) > l.mostNeighbours {
		fmt.Fprintf(l.out, "<div>| &nbsp;&nbsp;<a href=\"%s\">%s (%d)</a><br /></div>\n",
			html.EscapeString(l.ObjectURL(v, 1)), heading, len(hops))
		return
	}
	open := " open"
	if len(hops) > longList && l.neighbourPage == 0 {
		open = ""
	}
	fmt.Fprintf(l.out, "<details%s><summary>| &nbsp;&nbsp;%s (%d)<br /></summary>\n", open, heading, len(hops))
	if page := l.neighbourPage; page > 0 && len(hops) > pageSize {
		hops = hops[min(len(hops), (page-1)*pageSize):min(len(hops), page*pageSize)]
	}
	for _, h := range hops {
		l.text("| &nbsp;&nbsp;&nbsp;&nbsp;")
		l.links(s.farEnd(h))
		l.text("<br />\n")
	}
	l.text("</details>")
}

func (l listWriter) links(v graph.Vertex) {
	query, paging := "?kind="+url.QueryEscape(v.Kind), ""
	if l.Large { // a whole list would stall a browser
		paging = "&amp;page=1"
	}
	l.text(`<a href="`, l.Path, query, paging, `">`, shown(v.Kind), "</a>:")
	if v.Namespace != "" {
		query += "&amp;namespace=" + url.QueryEscape(v.Namespace)
		l.text(`<a href="`, l.Path, query, paging, `">`, shown(v.Namespace), "</a>/")
	}
	l.text(`<a href="`, l.Path, query, "&amp;name=", url.QueryEscape(v.Name), paging, `">`, shown(v.Name), "</a>")
}

func shown(name string) string { return html.EscapeString(words.Printable(name)) }

func (l listWriter) text(parts ...string) {
	for _, part := range parts {
		_, _ = l.out.WriteString(part) // the error stays in the writer, where write finds it
	}
}

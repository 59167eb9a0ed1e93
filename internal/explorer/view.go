package explorer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

const (
	pageSize = 100
	mostHops = 6
	// usualHops leads from a Secret through its binding and its Shoot to a Seed.
	usualHops = 3
	// foundAnchor scrolls past the drawing to the members of a fold.
	foundAnchor = "#found"
)

// view is all that a page shows. It follows from the URL and the garden alone.
type view struct {
	*reading
	Query   url.Values
	Title   string
	Loading bool
	Problem string
	status  int

	// Filter is set where the vertex list is shown. Assumed says that the graph's size chose it.
	Filter         *filter
	Large, Assumed bool
	listed         []graph.Vertex

	// Centre is the one vertex that the filter names, if any.
	Centre  *graph.Vertex
	Hops    int
	Form    form
	Answer  *answer
	Drawing *drawing

	// Found holds a page of a search's results, or of a fold's members.
	Found        []graph.Vertex
	FoundHeading string
	Paging       paging
}

type paging struct {
	Total, Page, Pages int
	Previous, Next     string
}

type choice struct {
	Hops int
	URL  string
}

func newView(ctx context.Context, set *endpoints.Set, page *graphPage, query url.Values) *view {
	v := &view{reading: page.read(set), Query: query, Loading: !set.Garden.Ready(), status: http.StatusOK, Hops: usualHops,
		Form: form{Verb: "get"}}
	var err error
	switch {
	case query.Has("verb") || query.Has("resource"):
		err = v.showAnswer(ctx, set)
	case strings.TrimSpace(query.Get("q")) != "":
		err = v.showSearch(query.Get("q"))
	default:
		err = v.showList(filter{query.Get("kind"), query.Get("namespace"), query.Get("name")})
	}
	if err != nil {
		v.Problem = err.Error()
		if v.status == http.StatusOK {
			v.status = http.StatusBadRequest
		}
	}
	return v
}

func (v *view) showSearch(text string) error {
	v.Title = "Search for “" + text + "”"
	found, err := v.search(text)
	if err != nil {
		return err
	}
	v.FoundHeading = counted(len(found), "object") + " found"
	v.Found, err = v.onePage(found)
	return err
}

func (v *view) showList(f filter) (err error) {
	v.listed, v.Large = v.vertices(f)
	if v.Assumed = v.Large && f == (filter{}); v.Assumed {
		f.Kind = gardener.Seeds.Kind
	}
	v.Filter, v.Paging.Total, v.Title = &f, len(v.listed), counted(len(v.listed), cmp.Or(f.Kind, "object"))
	if named := graph.Vertex(f); slices.Contains(v.listed, named) && f.Name != "" {
		err = v.showCentre(named)
	} else if len(v.listed) == 1 && f.Name != "" {
		err = v.showCentre(v.listed[0])
	} else if v.Query.Get("page") != "" {
		v.listed, err = v.onePage(v.listed)
	}
	return err
}

func (v *view) showCentre(centre graph.Vertex) (err error) {
	v.Centre, v.Title, v.Form = &centre, centre.Kind+" "+keyOf(centre), v.formAbout(centre)
	if v.Hops, err = v.number("hops", mostHops); err != nil {
		return err
	}
	// A Seed and its ManagedSeed lead to each other. In either's drawing, the Seed stands on the left.
	sides := []side{incoming, outgoing}
	if centre.Kind == gardener.Seeds.Kind {
		slices.Reverse(sides)
	}
	around := v.surround(centre, nil, v.Hops, sides...)
	v.Drawing = v.draw(around, v.reading)
	return v.showFold(around)
}

func (v *view) showFold(around *neighbourhood) (err error) {
	key := v.Query.Get("fold")
	if key == "" {
		return nil
	}
	members := around.unfold(key)
	if len(members) == 0 {
		v.FoundHeading = "This fold is empty now"
		return nil
	}
	v.FoundHeading = counted(len(members), members[0].Kind) + " in this fold"
	v.Found, err = v.onePage(members)
	return err
}

// onePage gives the last page for one past the end, since a list may have shrunk.
func (v *view) onePage(all []graph.Vertex) ([]graph.Vertex, error) {
	page, err := v.number("page", 1_000_000)
	if err != nil {
		return nil, err
	}
	pages := max(1, (len(all)+pageSize-1)/pageSize)
	page = min(page, pages)
	v.Paging = paging{Total: len(all), Page: page, Pages: pages}
	anchor := ""
	if v.Drawing != nil {
		anchor = foundAnchor
	}
	if page > 1 {
		v.Paging.Previous = v.with("page", strconv.Itoa(page-1)) + anchor
	}
	if page < pages {
		v.Paging.Next = v.with("page", strconv.Itoa(page+1)) + anchor
	}
	return all[(page-1)*pageSize : min(len(all), page*pageSize)], nil
}

// number reads a parameter that is 1 unless given.
func (v *view) number(parameter string, most int) (int, error) {
	text := cmp.Or(v.Query.Get(parameter), "1")
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 1, fmt.Errorf("%s must be a number from 1 to %d, not %q", parameter, most, text)
	}
	return n, nil
}

// with gives this view's URL with other values for some parameters, given in pairs.
func (v *view) with(pairs ...string) string {
	query := maps.Clone(v.Query)
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	return v.url(query)
}

// Distances lists the sizes in which the neighbourhood can be drawn.
func (v *view) Distances() []choice {
	var choices []choice
	for hops := 1; hops <= mostHops; hops++ {
		choices = append(choices, choice{hops, v.ObjectURL(*v.Centre, hops)})
	}
	return choices
}

// FoundURL leads to the drawing of a vertex of Found.
func (v *view) FoundURL(found graph.Vertex) string {
	if v.Answer != nil {
		return v.Answer.Link(found).URL
	}
	return v.ObjectURL(found, v.Hops)
}

package explorer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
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
	// mostNeighbours is the length above which a list of neighbours gives way to a link to the vertex's own page.
	mostNeighbours int
	// neighbourPage, unless 0, is the page of the centre's neighbours that is listed.
	neighbourPage int
	// Overview counts the garden's main objects, on the start page.
	Overview []choice

	// Centre is the one vertex that the filter names, if any.
	Centre  *graph.Vertex
	Hops    int
	Form    form
	Answer  *answer
	Drawing *drawing

	Audience *audience
	Reach    *reach
	// Doubt stands in place of an answer, and Suggestion leads on from it.
	Doubt      *query.Doubt
	Suggestion choice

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
	Label, URL string
	IsCurrent  bool
}

func newView(ctx context.Context, set *endpoints.Set, page *graphPage, parameters url.Values) *view {
	v := &view{reading: page.read(set), Query: parameters, Loading: !set.Garden.Ready(), status: http.StatusOK,
		Hops: usualHops, Form: form{Action: query.Action{Verb: "get"}}, mostNeighbours: math.MaxInt}
	var err error
	switch {
	case parameters.Has("verb") || parameters.Has("resource"):
		err = v.showAnswer(ctx, set)
	case v.typed("reach") != "":
		err = v.showReach(ctx, set)
	case v.typed("q") != "":
		v.Title = "Search for “" + v.typed("q") + "”"
		err = v.showSearch(v.typed("q"))
	default:
		if err = v.showList(filter{v.typed("kind"), v.typed("namespace"), v.typed("name")}); err == nil && v.Centre != nil {
			err = v.showAudience(ctx, set)
		}
	}
	if err != nil {
		v.Problem = err.Error()
		if v.status == http.StatusOK {
			v.status = http.StatusBadRequest
		}
	}
	return v
}

func (v *view) typed(parameter string) string { return strings.TrimSpace(v.Query.Get(parameter)) }

func (v *view) showSearch(text string) error {
	found, isExact, err := v.search(text)
	if err != nil {
		return err
	}
	if v.FoundHeading = words.Counted(len(found), "object") + " found"; !isExact && len(found) > 0 {
		v.FoundHeading = "Nothing matches exactly. " + words.Counted(len(found), "near miss") + " found"
	}
	v.Found, err = onePage(v, found)
	return err
}

func (v *view) showList(f filter) (err error) {
	v.listed, v.Large = v.vertices(f)
	if f == (filter{}) {
		v.showOverview()
		if v.Assumed = v.Large; v.Assumed {
			f.Kind, v.mostNeighbours = gardener.Seeds.Kind, 0
		}
	}
	v.Filter, v.Paging.Total, v.Title = &f, len(v.listed), words.Counted(len(v.listed), cmp.Or(f.Kind, "object"))
	switch named := graph.Vertex(f); {
	case slices.Contains(v.listed, named) && f.Name != "":
		return v.showCentre(named)
	case len(v.listed) == 1 && f.Name != "":
		return v.showCentre(v.listed[0])
	case len(v.listed) == 0 && f != (filter{}) && !v.Assumed && v.showSearch(f.Kind+" "+f.Namespace+" "+f.Name) == nil:
		v.FoundHeading = "A search for the same words: " + v.FoundHeading
	case v.Query.Get("page") != "":
		v.mostNeighbours = min(v.mostNeighbours, longList)
		v.listed, err = onePage(v, v.listed)
	}
	return err
}

func (v *view) showOverview() {
	for _, r := range []*gardener.Resource{gardener.Seeds, gardener.ManagedSeeds, gardener.Projects, gardener.Shoots} {
		label := words.Counted(v.garden.Count(state.KindOf(r)), r.Kind)
		v.Overview = append(v.Overview, choice{Label: label, URL: v.Path + "?page=1&kind=" + r.Kind})
	}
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
	switch {
	case v.Query.Get("fold") != "": // page is the fold's
		v.mostNeighbours = longList
	case v.Query.Has("hops") || v.Query.Has("page"): // Gardener's URLs have neither, and get the whole list
		longest := max(len(v.neighbours(centre, incoming)), len(v.neighbours(centre, outgoing)))
		_, err = onePage(v, make([]struct{}, longest))
		v.neighbourPage = v.Paging.Page
	}
	return cmp.Or(err, v.showFold(around))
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
	v.FoundHeading = words.Counted(len(members), members[0].Kind) + " in this fold"
	v.Found, err = onePage(v, members)
	return err
}

// onePage gives the last page for one past the end, since a list may have shrunk.
func onePage[T any](v *view, all []T) ([]T, error) {
	page, err := v.number("page", 1_000_000)
	if err != nil {
		return nil, err
	}
	pages := max(1, (len(all)+pageSize-1)/pageSize)
	page = min(page, pages)
	v.Paging = paging{Total: len(all), Page: page, Pages: pages}
	anchor := ""
	if v.Drawing != nil || v.Reach != nil {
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

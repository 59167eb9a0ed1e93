package explorer

import (
	"maps"
	"net/url"
	"slices"
	"strconv"

	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/pkg/graph"
)

// with gives this view's URL with other values for some parameters, given in pairs.
func (v *view) with(pairs ...string) string {
	parameters := maps.Clone(v.Query)
	for pair := range slices.Chunk(pairs, 2) {
		parameters.Set(pair[0], pair[1])
	}
	return v.url(parameters)
}

// On leads to the same search, list or object in another graph. From a question it leads to the question's object.
func (v *view) On(page *graphPage) string {
	kept := url.Values{}
	if resource, err := query.ResolveResource(v.Form.Resource); err == nil && v.Form.Name != "" {
		kept = url.Values{"kind": {resource.Kind}, "namespace": {v.Form.Namespace}, "name": {v.Form.Name},
			"hops": {strconv.Itoa(v.Hops)}, "may": {v.typed("may")}}
	} else if v.Filter != nil || v.typed("q") != "" {
		kept = maps.Clone(v.Query)
		kept.Del("fold")
	}
	return page.url(kept)
}

// OtherGraph is the page that this one is not.
func (v *view) OtherGraph() *graphPage { return graphPages[1-slices.Index(graphPages, v.graphPage)] }

// Distances lists the sizes in which the neighbourhood can be drawn.
func (v *view) Distances() (choices []choice) {
	for hops := 1; hops <= mostHops; hops++ {
		label := strconv.Itoa(hops)
		choices = append(choices, choice{label, v.with("hops", label, "fold", "", "page", ""), hops == v.Hops})
	}
	return choices
}

// AudienceVerbs lists what "who may" can be asked for.
func (v *view) AudienceVerbs() (choices []choice) {
	for _, verb := range objectVerbs {
		choices = append(choices, choice{verb, v.with("may", verb), verb == v.Audience.Verb})
	}
	return choices
}

// AsTypedURL leads past a doubt, to the verdict. A reach has none for an unknown client.
func (v *view) AsTypedURL() string {
	if v.Form.Resource == "" {
		return ""
	}
	return v.with("exact", "1")
}

func (v *view) FoundURL(found graph.Vertex) string {
	if v.Answer != nil {
		return v.Answer.Link(found).URL
	}
	return v.ObjectURL(found, v.Hops)
}

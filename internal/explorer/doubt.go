package explorer

import (
	"fmt"
	"strings"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// doubt takes the place of an answer that would be about something other than what was meant.
type doubt struct {
	Cause string
	// Suggestion is the same view for the nearest known name, or else a list of those names.
	Suggestion choice
}

// doubtClient is nil if the garden knows the client that the parameter names.
func (v *view) doubtClient(parameter string) *doubt {
	client := graph.Vertex{Kind: v.Serves.Kind, Name: v.Form.Client}
	if v.Serves.Namespaced {
		client.Namespace, client.Name, _ = strings.Cut(v.Form.Client, "/")
	}
	if v.Loading || v.Form.Client == "" || v.graph.Exists(client, v.now) {
		return nil
	}
	d := &doubt{Cause: fmt.Sprintf("The garden has no %s.", query.Describe(client)),
		Suggestion: choice{Label: "List the " + v.Serves.Plural, URL: v.Path + "?page=1&kind=" + client.Kind}}
	if meant, found := v.nearest(client); found {
		key := state.KeyOf(meant).String()
		d.Suggestion = choice{Label: "Did you mean " + key + "?", URL: v.with(parameter, key)}
	}
	return d
}

// doubtObject is nil unless the question's object is unknown, and has capitals or is nearly a known one.
func (v *view) doubtObject(action query.Action) *doubt {
	resource := gardener.ByPlural(action.Group, action.Resource)
	if v.Loading || resource == nil || action.Name == "" || action.Name != v.Form.Name {
		return nil
	}
	object := state.Vertex(resource, action.Namespace, action.Name)
	if !resource.Namespaced {
		object.Namespace = ""
	}
	for _, page := range graphPages {
		if page.Graph(v.garden).Exists(object, v.now) {
			return nil
		}
	}
	cause := fmt.Sprintf("Nothing in the garden refers to %s.", query.Describe(object))
	meant, found := v.nearest(object)
	if !found || action.Verb == "create" { // a new object may well be named like another
		meant = graph.Vertex{Namespace: strings.ToLower(object.Namespace), Name: strings.ToLower(object.Name)}
	}
	if key := state.KeyOf(meant); key == state.KeyOf(object) {
		return nil
	} else if strings.EqualFold(key.String(), state.KeyOf(object).String()) {
		cause += " Names are case-sensitive."
	}
	return &doubt{cause, choice{Label: "Did you mean " + state.KeyOf(meant).String() + "?",
		URL: v.with("namespace", meant.Namespace, "name", meant.Name)}}
}

// nearest finds the vertex of the same kind whose namespace and name are both nearly those that were typed.
func (r *reading) nearest(typed graph.Vertex) (meant graph.Vertex, found bool) {
	least := 0
	for _, v := range r.graph.Vertices(r.now, func(v graph.Vertex) bool { return v.Kind == typed.Kind }) {
		nameEdits, isNear := near(typed.Name, v.Name)
		if !isNear {
			continue
		}
		edits, isNear := near(typed.Namespace, v.Namespace)
		if typed.Namespace == "" {
			edits, isNear = 0, true
		}
		if edits += nameEdits; isNear && (!found || edits < least) {
			meant, least, found = v, edits, true
		}
	}
	return meant, found
}

// near tells whether a word could be a misspelling of a known one, and by how many edits. Case does not count.
func near(word, known string) (edits int, isNear bool) {
	most := min(max(2, len(word)/4), len(word)/2)
	if max(len(word)-len(known), len(known)-len(word)) > most {
		return 0, false
	}
	_, edits = spelling.Nearest(word, []string{known})
	return edits, edits <= most
}

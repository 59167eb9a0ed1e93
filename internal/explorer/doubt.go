package explorer

import (
	"net/url"

	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
)

// showDoubt takes the place of an answer. The parameter is the one that names the client.
func (v *view) showDoubt(doubt *query.Doubt, parameter string) {
	v.Title, v.Doubt = "Check the question", doubt
	meant := state.KeyOf(doubt.Meant)
	switch label := "Did you mean " + meant.String() + "?"; {
	case doubt.IsAboutClient && (!doubt.HasSuggestion() || v.Form.User != ""):
		v.Suggestion = choice{Label: "List the " + v.Serves.Plural, URL: v.Path + "?page=1&kind=" + v.Serves.Kind}
	case doubt.IsAboutClient:
		v.Suggestion = choice{Label: label, URL: v.with(parameter, meant.String())}
	case doubt.HasSuggestion():
		v.Suggestion = choice{Label: label, URL: v.with("resource", v.Form.Resource, "subresource", v.Form.Subresource,
			"namespace", meant.Namespace, "name", meant.Name)}
	default:
		search := url.Values{"q": {v.Form.Resource + " " + v.Form.Namespace}}
		v.Suggestion = choice{Label: "List those that the graph has", URL: v.url(search)}
	}
}

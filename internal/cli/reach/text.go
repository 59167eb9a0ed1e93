package reach

import (
	"slices"
	"strings"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

type report struct{ *query.Reach }

// ExitCode implements Report.
func (report) ExitCode() int { return 0 }

func (r report) WriteText(p *term.Page) {
	more := ""
	if len(r.Grants) > 0 {
		more = ", and more by blanket grants"
	}
	p.Lead(term.Bold, query.Describe(r.Client)+" reaches "+words.Counted(len(r.Objects), "object"), " by a path%s", more)
	p.Line("  User: %s", r.Identity)
	if len(r.ChildSeeds) > 0 {
		p.Line("  Child seeds, whose objects are included: %s", strings.Join(r.ChildSeeds, ", "))
	}
	r.writeObjects(p)
	r.writeGrants(p)
	p.Notes(append(slices.Clip(r.Hints), "An object is listed once something names it; it need not exist.",
		query.MissingNote(r.MissingKinds), r.Note)...)
	r.writeCredentials(p)
}

// writeObjects makes one table of the objects that have the same kind and verbs.
func (r report) writeObjects(p *term.Page) {
	var titles []string
	rows := map[string][][]string{}
	for _, object := range r.Objects {
		title := query.ResourceOfVertex(object.Vertex).Plural + ": " + strings.Join(object.Verbs, ", ")
		if rows[title] == nil {
			titles = append(titles, title)
		}
		why := "its own"
		if object.Vertex != r.Client && object.Link != (query.Hop{}) {
			why = object.Link.Cause() + words.OrElse(object.Through, ", through the child seed ", "")
		}
		rows[title] = append(rows[title], []string{query.KeyOf(object.Vertex).String(), why})
	}
	for _, title := range titles {
		p.Heading("%s", title)
		p.Table(rows[title])
	}
}

// writeGrants names the resources that share a grant together.
func (r report) writeGrants(p *term.Page) {
	var descriptions []string
	resources := map[string][]string{}
	for _, grant := range r.Grants {
		if resources[grant.Description] == nil {
			descriptions = append(descriptions, grant.Description)
		}
		if !slices.Contains(resources[grant.Description], grant.Resource) {
			resources[grant.Description] = append(resources[grant.Description], grant.Resource)
		}
	}
	if len(descriptions) > 0 {
		p.Heading("Blanket grants")
	}
	for _, description := range descriptions {
		p.Line("  %s: %s", strings.Join(resources[description], ", "), description)
	}
}

var credentialNotes = map[string]string{
	gardener.ShootStates.Kind:        "if it exists, it holds the Shoot's keys",
	gardener.WorkloadIdentities.Kind: "tokens that were issued for it stay valid until they expire",
}

func (r report) writeCredentials(p *term.Page) {
	if r.Narrowed {
		p.Heading("Credentials to rotate (only those within --verb and --resource)")
	} else {
		p.Heading("Credentials to rotate")
		p.Line("  The credentials of %s itself", r.User)
		for _, child := range r.ChildSeeds {
			p.Line("  The credentials of the child seed %s, whose control plane runs here; see also reach --seed %s", child,
				child)
		}
	}
	if r.Narrowed && len(r.Credentials) == 0 {
		p.Line("  none")
	}
	for _, v := range r.Credentials {
		p.Line("  %s", describeCredential(v))
	}
}

func describeCredential(v graph.Vertex) string {
	if note := credentialNotes[v.Kind]; note != "" {
		return query.Describe(v) + " (" + note + ")"
	}
	return query.Describe(v)
}

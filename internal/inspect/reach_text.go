package inspect

import (
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// ExitCode implements Report.
func (*Reach) ExitCode() int { return 0 }

func (r *Reach) write(p *page) {
	more := ""
	if len(r.Grants) > 0 {
		more = ", and more by blanket grants"
	}
	p.lead(bold, describe(r.Client)+" reaches "+counted(len(r.Objects), "object"), " by a chain%s", more)
	p.line("  User: %s", r.Identity)
	if len(r.ChildSeeds) > 0 {
		p.line("  Child seeds, whose objects are included: %s", strings.Join(r.ChildSeeds, ", "))
	}
	r.writeObjects(p)
	r.writeGrants(p)
	p.notes(append(slices.Clip(r.Hints), "An object is listed once something names it; it need not exist.",
		LackNote(r.Lacking), r.Note)...)
	r.writeCredentials(p)
}

// writeObjects makes one table of the objects that have the same kind and verbs.
func (r *Reach) writeObjects(p *page) {
	var titles []string
	rows := map[string][][]string{}
	for _, object := range r.Objects {
		title := resourceOfVertex(object.Vertex).Plural + ": " + strings.Join(object.Verbs, ", ")
		if rows[title] == nil {
			titles = append(titles, title)
		}
		why := "its own"
		if object.Vertex != r.Client && object.Link != (Hop{}) {
			why = object.Link.cause() + orElse(object.Through, ", through the child seed ", "")
		}
		rows[title] = append(rows[title], []string{keyOf(object.Vertex).String(), why})
	}
	for _, title := range titles {
		p.heading("%s", title)
		p.table(rows[title])
	}
}

// writeGrants names the resources that share a grant together.
func (r *Reach) writeGrants(p *page) {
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
		p.heading("Blanket grants")
	}
	for _, description := range descriptions {
		p.line("  %s: %s", strings.Join(resources[description], ", "), description)
	}
}

var credentialNotes = map[string]string{
	gardener.ShootStates.Kind:        "if it exists, it holds the Shoot's keys",
	gardener.WorkloadIdentities.Kind: "tokens that were issued for it stay valid until they expire",
}

func (r *Reach) writeCredentials(p *page) {
	if r.Narrowed {
		p.heading("Credentials to rotate (only those within --verb and --resource)")
	} else {
		p.heading("Credentials to rotate")
		p.line("  The credentials of %s itself", r.User)
		for _, child := range r.ChildSeeds {
			p.line("  The credentials of the child seed %s, whose control plane runs here; see also reach --seed %s", child,
				child)
		}
	}
	if r.Narrowed && len(r.Credentials) == 0 {
		p.line("  none")
	}
	for _, v := range r.Credentials {
		p.line("  %s", describeCredential(v))
	}
}

func describeCredential(v graph.Vertex) string {
	if note := credentialNotes[v.Kind]; note != "" {
		return describe(v) + " (" + note + ")"
	}
	return describe(v)
}

package reach

import (
	"slices"
	"strings"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

type report struct {
	*query.Reach
	// Plan is nil if the answer is narrowed, and AuditLog without a log.
	Plan     *query.Plan     `json:"plan,omitempty"`
	AuditLog *query.AuditLog `json:"audit,omitempty"`

	listObjects bool
}

func (r report) WriteText(p *term.Page) {
	present := slices.DeleteFunc(slices.Clone(r.Objects), func(object query.Reached) bool { return object.Absent })
	more := ""
	if len(r.Permissions) > 0 {
		more = ", and more by blanket permissions"
	}
	p.Lead(term.Bold, query.Describe(r.Client)+" reaches "+words.Counted(len(present), "object"),
		" by a path or a grant%s", more)
	p.Caveats(r.Sentences()...)
	p.Line("  User: %s", r.Identity)
	if len(r.ChildSeeds) > 0 {
		p.Line("  Child seeds, whose control planes it runs and whose objects are included: %s",
			strings.Join(r.ChildSeeds, ", "))
	}
	if absent := len(r.Objects) - len(present); absent > 0 {
		p.Line("  Left out, being referred to but absent: %s", words.Counted(absent, "object"))
	}
	if log := r.AuditLog; log != nil {
		for _, line := range log.Describe() {
			p.Line("  %s", line)
		}
		p.Line("  The client's own requests: %d; forbidden: %d%s", log.Requests, log.Refused,
			words.IfAny(log.DryRuns, "; dry runs, which wrote nothing: %d"))
	}
	if r.Plan != nil {
		r.writePlan(p)
	}
	if r.AuditLog != nil {
		r.writeWrites(p)
	}
	r.writeUnenforced(p)
	r.writeObjects(p, present)
	r.writeBlanketPermissions(p)
	if r.Plan == nil {
		p.Heading("Credentials to rotate, of those within --verb and --resource: %d", len(r.Credentials))
		for _, v := range r.Credentials {
			p.Line("  %s", query.Describe(v))
		}
	}
}

// writeObjects counts or lists the objects that have the same kind and verbs together.
func (r report) writeObjects(p *term.Page, objects []query.Reached) {
	titles, groups := words.GroupBy(objects, func(object query.Reached) string {
		return state.ResourceOf(object.Vertex).Plural + ": " + strings.Join(object.Verbs, ", ")
	})
	if !r.listObjects {
		p.Heading("What it can touch by a path (--objects names each)")
	}
	for _, title := range titles {
		if !r.listObjects {
			p.Line("  %4d %s", len(groups[title]), title)
			continue
		}
		var rows [][]string
		for _, object := range groups[title] {
			why := "its own"
			if object.Granted {
				why = "granted: it only has to name it"
			} else if object.Link != (graph.Hop{}) {
				why = query.DescribeHop(object.Link) + words.OrElse(object.Through, ", through the child seed ", "")
			}
			rows = append(rows, []string{state.KeyOf(object.Vertex).String(), why})
		}
		p.Section(title, rows, len(rows))
	}
}

func (r report) writeBlanketPermissions(p *term.Page) {
	var rows [][]string
	for _, permission := range r.Blanket() {
		rows = append(rows, []string{strings.Join(permission.Resources, ", ") + ": " + permission.Description})
	}
	p.Section("Blanket permissions", rows, len(rows))
}

func (r report) writeUnenforced(p *term.Page) {
	var rows [][]string
	for _, rule := range r.Unenforced {
		rows = append(rows, []string{rule.Rule, rule.LeavesOpen +
			words.OrElse(strings.Join(rule.ExceptFor, ", "), "; open only to ", "")})
	}
	p.Section("Hardening rules that are not enforced, and what that leaves open", rows, len(rows))
}

// writeWrites abridges only updates and patches that no rule objected to, of which a genuine gardenlet makes many.
func (r report) writeWrites(p *term.Page) {
	titles, groups := words.GroupBy(r.AuditLog.Writes, func(w query.Write) string {
		return w.Resource + words.OrElse(w.Subresource, "/", "") + ": " + strings.Join(w.Verbs, ", ")
	})
	p.Heading("What it wrote, according to the audit log: %s", words.Counted(len(r.AuditLog.Writes), "object"))
	for _, title := range titles {
		var routine []string
		for _, w := range groups[title] {
			name := w.String()
			if w.Resource == gardener.Events.Plural {
				name = "any number, which are not listed"
			} else if w.Name == "" {
				name = "objects that the log does not name" + words.OrElse(w.Namespace, ", in ", "")
			}
			switch {
			case len(w.Findings) > 0:
				p.Line("  %s of %s  OBJECTED TO by %s", title, name, hardening.Join(w.Findings))
			case slices.Contains(w.Verbs, "create"), slices.Contains(w.Verbs, "delete"):
				p.Line("  %s of %s", title, name)
			default:
				routine = append(routine, name)
			}
		}
		if len(routine) > 0 {
			p.Line("  %s of %s", title, words.Some(routine))
		}
	}
}

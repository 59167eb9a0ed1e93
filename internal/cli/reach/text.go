package reach

import (
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

type report struct {
	*query.Reach
	// Plan is nil if the answer is narrowed, and Audit without a log.
	Plan  *query.Plan  `json:"plan,omitempty"`
	Audit *query.Audit `json:"audit,omitempty"`

	listObjects bool
}

// ExitCode implements term.Report.
func (report) ExitCode() int { return 0 }

func (r report) WriteText(p *term.Page) {
	present := slices.DeleteFunc(slices.Clone(r.Objects), func(object query.Reached) bool { return object.Absent })
	more := ""
	if len(r.Grants) > 0 {
		more = ", and more by blanket permissions"
	}
	p.Lead(term.Bold, query.Describe(r.Client)+" reaches "+words.Counted(len(present), "object"), " by a path or a grant%s", more)
	p.Caveats(r.Sentences()...)
	p.Line("  User: %s", r.Identity)
	if len(r.ChildSeeds) > 0 {
		p.Line("  Child seeds, whose control planes it runs and whose objects are included: %s",
			strings.Join(r.ChildSeeds, ", "))
	}
	if absent := len(r.Objects) - len(present); absent > 0 {
		p.Line("  Left out, being referred to but absent: %s", words.Counted(absent, "object"))
	}
	if r.Audit != nil {
		r.writeLogs(p)
	}
	if r.Plan != nil {
		r.writePlan(p)
	}
	if r.Audit != nil {
		r.writeWrites(p)
	}
	r.writeUnenforced(p)
	r.writeObjects(p, present)
	r.writeGrants(p)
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
		return query.ResourceOfVertex(object.Vertex).Plural + ": " + strings.Join(object.Verbs, ", ")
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
			} else if object.Link != (query.Hop{}) {
				why = object.Link.Cause() + words.OrElse(object.Through, ", through the child seed ", "")
			}
			rows = append(rows, []string{state.KeyOf(object.Vertex).String(), why})
		}
		p.Section(title, rows, len(rows))
	}
}

func (r report) writeGrants(p *term.Page) {
	var rows [][]string
	for _, grant := range r.Blanket() {
		rows = append(rows, []string{strings.Join(grant.Resources, ", ") + ": " + grant.Description})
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

func (r report) writeLogs(p *term.Page) {
	for _, log := range r.Audit.Logs {
		span := ""
		if !log.From.IsZero() {
			span = ", from " + when(log.From) + " to " + when(log.To)
		}
		p.Line("  Audit log: %s%s", words.Counted(log.Requests, "request"), span)
	}
	p.Line("  The client's own requests: %d; forbidden: %d", r.Audit.Requests, r.Audit.Refused)
}

func when(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (r report) writeWrites(p *term.Page) {
	titles, groups := words.GroupBy(r.Audit.Writes, func(w query.Write) string {
		return w.Resource + words.OrElse(w.Subresource, "/", "") + ": " + strings.Join(w.Verbs, ", ")
	})
	p.Heading("What it wrote, according to the audit log: %s", words.Counted(len(r.Audit.Writes), "object"))
	for _, title := range titles {
		names, _ := words.GroupBy(groups[title], func(w query.Write) string { return w.String() })
		p.Line("  %s%s", title, words.OrElse(words.Some(names), " of ", ""))
	}
}

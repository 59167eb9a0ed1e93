package sizes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

const (
	longestBar         = 40
	mostBlockedPerHome = 10
)

func inBytes(size int) string { return strconv.Itoa(size) + " B" }

func (s *Sizes) WriteText(p *term.Page) {
	limit := "The configured limits"
	if s.Limit > 0 {
		limit = "A limit of " + words.Counted(int(s.Limit), "byte")
	}
	switch objects := words.Counted(s.Objects, "object"); {
	case !s.Limited:
		p.Lead(term.Bold, "Measured "+objects, "")
	case len(s.Blocked) == 0:
		p.Lead(term.Green, limit+" would block none", " of %s", objects)
	default:
		p.Lead(term.Red, fmt.Sprintf("%s would block %d", limit, len(s.Blocked)), " of %s", objects)
	}
	if s.Objects > 0 {
		s.writeHistogram(p)
		s.writeLargest(p)
	}
	s.writeBlocked(p)
	notes := append(slices.Clip(s.Hints), "Sizes are of compact JSON, without status and managedFields.")
	if !s.Limited {
		notes = append(notes, "To see whom a limit would block, give --limit or --config.")
	}
	p.Notes(notes...)
}

func (s *Sizes) writeHistogram(p *term.Page) {
	p.Heading("Histogram")
	most := slices.MaxFunc(s.Histogram, func(a, b SizeClass) int { return a.Objects - b.Objects }).Objects
	var rows [][]string
	for _, class := range s.Histogram {
		bar := strings.Repeat("#", (class.Objects*longestBar+most-1)/most)
		rows = append(rows, []string{"up to " + resource.NewQuantity(int64(class.UpTo), resource.BinarySI).String(),
			strconv.Itoa(class.Objects), bar})
	}
	p.Table(rows)
}

func (s *Sizes) writeLargest(p *term.Page) {
	p.Heading("Largest objects, with their largest fields")
	var rows [][]string
	for _, sized := range s.Largest {
		var fields []string
		for _, field := range sized.Fields {
			fields = append(fields, field.Path+" "+inBytes(field.Bytes))
		}
		rows = append(rows, []string{inBytes(sized.Bytes), query.Describe(sized.Vertex), strings.Join(fields, ", ")})
	}
	p.Table(rows)
}

func (s *Sizes) writeBlocked(p *term.Page) {
	homes, byHome := words.GroupBy(s.Blocked, func(sized Sized) string {
		return cmp.Or(words.OrElse(sized.Project, "in the project ", ""),
			words.OrElse(sized.Namespace, "in the namespace ", "outside namespaces"))
	})
	slices.SortFunc(homes, func(a, b string) int { return cmp.Or(len(byHome[b])-len(byHome[a]), strings.Compare(a, b)) })
	for _, home := range homes {
		blocked := byHome[home]
		var rows [][]string
		for _, sized := range blocked {
			rows = append(rows, []string{inBytes(sized.Bytes), query.Describe(sized.Vertex),
				words.OrElse(words.Some(sized.Managers), "written by ", "")})
		}
		p.Section("Blocked "+home+": "+words.Counted(len(blocked), "object"), rows, mostBlockedPerHome)
	}
	if !s.Limited {
		return
	}
	var exempt []string
	for _, subject := range s.Exempt {
		exempt = append(exempt, subject.Kind+" "+gardener.Key{Namespace: subject.Namespace, Name: subject.Name}.String())
	}
	p.Heading("Who is blocked")
	p.Line("  Asked as %s", s.Identity)
	p.Line("  Exempt: %s",
		cmp.Or(strings.Join(exempt, ", "), "nobody, not even Gardener's own components; --config gives unrestrictedSubjects"))
	if s.Spared > 0 {
		p.Line("  Over the limit but not blocked, being outside tenants' projects or written by an exempt user: %s",
			words.Counted(s.Spared, "object"))
	}
	if len(s.Blocked) > 0 {
		p.Line("  A blocked object stays, and can be deleted, but any other change must bring it within the limit.")
	}
}

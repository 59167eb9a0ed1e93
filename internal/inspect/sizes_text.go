package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/garden-admission/internal/gardener"
)

const (
	longestBar         = 40
	mostBlockedPerHome = 10
)

// ExitCode implements Report.
func (*Sizes) ExitCode() int { return 0 }

func joinSome(names []string) string { return strings.Join(abridge(names, mostNames), ", ") }

func inBytes(size int) string { return strconv.Itoa(size) + " B" }

func (s *Sizes) write(p *page) {
	limit := "The configured limits"
	if s.Limit > 0 {
		limit = "A limit of " + counted(int(s.Limit), "byte")
	}
	switch {
	case !s.Limited:
		p.lead(bold, "Measured "+counted(s.Objects, "object"), "")
	case len(s.Blocked) == 0:
		p.lead(green, limit+" would block none", " of %s", counted(s.Objects, "object"))
	default:
		p.lead(red, fmt.Sprintf("%s would block %d", limit, len(s.Blocked)), " of %s", counted(s.Objects, "object"))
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
	p.notes(notes...)
}

func (s *Sizes) writeHistogram(p *page) {
	p.heading("Histogram")
	most := slices.MaxFunc(s.Histogram, func(a, b SizeClass) int { return a.Objects - b.Objects }).Objects
	var rows [][]string
	for _, class := range s.Histogram {
		bar := strings.Repeat("#", (class.Objects*longestBar+most-1)/most)
		rows = append(rows, []string{"up to " + resource.NewQuantity(int64(class.UpTo), resource.BinarySI).String(),
			strconv.Itoa(class.Objects), bar})
	}
	p.table(rows)
}

func (s *Sizes) writeLargest(p *page) {
	p.heading("Largest objects, with their largest fields")
	var rows [][]string
	for _, sized := range s.Largest {
		var fields []string
		for _, field := range sized.Fields {
			fields = append(fields, field.Path+" "+inBytes(field.Bytes))
		}
		rows = append(rows, []string{inBytes(sized.Bytes), describe(sized.Vertex), strings.Join(fields, ", ")})
	}
	p.table(rows)
}

func (s *Sizes) writeBlocked(p *page) {
	homes := map[string][]Sized{}
	for _, sized := range s.Blocked {
		home := orElse(sized.Project, "in the project ", orElse(sized.Namespace, "in the namespace ", "outside namespaces"))
		homes[home] = append(homes[home], sized)
	}
	for _, home := range slices.SortedFunc(maps.Keys(homes), func(a, b string) int {
		return cmp.Or(len(homes[b])-len(homes[a]), strings.Compare(a, b))
	}) {
		blocked := homes[home]
		p.heading("Blocked %s: %s", home, counted(len(blocked), "object"))
		var rows [][]string
		for _, sized := range blocked[:min(len(blocked), mostBlockedPerHome)] {
			rows = append(rows, []string{inBytes(sized.Bytes), describe(sized.Vertex),
				orElse(joinSome(sized.Managers), "written by ", "")})
		}
		p.table(rows)
		if len(blocked) > len(rows) {
			p.line("  and %d more, which -o json lists", len(blocked)-len(rows))
		}
	}
	if !s.Limited {
		return
	}
	var exempt []string
	for _, subject := range s.Exempt {
		exempt = append(exempt, subject.Kind+" "+gardener.Key{Namespace: subject.Namespace, Name: subject.Name}.String())
	}
	p.heading("Who is blocked")
	p.line("  Asked as %s", s.Identity)
	p.line("  Exempt: %s",
		cmp.Or(strings.Join(exempt, ", "), "nobody, not even Gardener's own components; --config gives unrestrictedSubjects"))
	if s.Spared > 0 {
		p.line("  Over the limit but not blocked, being outside tenants' projects or written by an exempt user: %s",
			counted(s.Spared, "object"))
	}
	if len(s.Blocked) > 0 {
		p.line("  A blocked object stays, and can be deleted, but any other change must bring it within the limit.")
	}
}

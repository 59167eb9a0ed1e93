package status

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

const mostRows = 20

func (r *Report) WriteText(p *term.Page) {
	verdicts := []string{"The seeds are isolated", "The seeds are NOT isolated",
		"Cannot tell whether the seeds are isolated"}
	p.Lead([]term.Colour{term.Green, term.Red, term.Yellow}[r.ExitCode()], verdicts[r.ExitCode()], "")
	guard, authorizers := "not installed", "Gardener's, or an older release of ours"
	if r.Guard != nil {
		guard = r.Guard.Version
	}
	if r.Authorizes() {
		authorizers = "ours, " + r.Server.Version + ", for Gardener " + r.Server.Supports.String()
	} else if r.Server != nil {
		authorizers = "Gardener's, in shadow mode"
	}
	p.Table([][]string{{"Gardener:", cmp.Or(r.GardenerVersion, "publishes no version")}, {"Guard:", guard},
		{"Authorizers:", authorizers}})
	sentences := func(title string, lines []string) {
		var rows [][]string
		for _, line := range lines {
			rows = append(rows, []string{line})
		}
		p.Section(title, rows, len(rows))
	}
	sentences("Problems", r.Problems)
	writeReferences(p, "Stored references that a client may have planted. Remove each, or grant it", r.Planted,
		len(r.Planted))
	sentences("Not checked", r.Doubts)

	var probes, grants [][]string
	for _, probe := range r.Probes {
		probes = append(probes, []string{strings.Replace(probe.Result, passed, "ALLOWED", 1),
			fmt.Sprintf("invariant %d", probe.Invariant), probe.Allows})
	}
	p.Section("Dry runs as the seed "+r.Seed, probes, len(probes))
	writeReferences(p, "To review: only the gardenlet itself vouches for these", r.ToReview, mostRows)
	for _, grant := range r.Grants {
		grants = append(grants, []string{query.Describe(grant.Vertex), words.Some(grant.Clients)})
	}
	p.Section("Grants", grants, mostRows)
	sentences("Notes", r.Notes)
}

func writeReferences(p *term.Page, title string, references []query.Reference, most int) {
	var rows [][]string
	for _, r := range references {
		rows = append(rows, []string{fmt.Sprintf("%s  # %s of %s", r.Command, r.Field, query.Describe(r.In))})
	}
	p.Section(title, rows, most)
}

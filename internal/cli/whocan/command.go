// Package whocan is the command that lists the clients that may do something.
package whocan

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

// Command gives the subcommand.
func Command() *cobra.Command {
	var (
		garden origin.Origin
		flags  query.Action
	)
	command := &cobra.Command{
		Use:   "who-can VERB RESOURCE NAME",
		Short: "List the gardenlets that may do something, each with its reason",
		Example: term.Examples(
			"who-can get secret aws-credentials -n garden-shop --sample",
			"who-can update shoots.core.gardener.cloud archive -n garden-research --sample -o json",
		),
	}
	garden.AddActionFlags(command, &flags)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, arguments []string) (term.Report, error) {
		action, err := flags.WithArguments(arguments)
		if err != nil {
			return nil, err
		}
		set, err := garden.Open(ctx)
		if err != nil {
			return nil, err
		}
		answer, err := query.WhoCan(ctx, set, action)
		return report{answer}, err
	})
	return command
}

type report struct{ *query.Audience }

// ExitCode implements Report.
func (report) ExitCode() int { return 0 }

// mostShoots bounds the text: most Shoots have no gardenlet of their own.
const mostShoots = 20

func (a report) WriteText(p *term.Page) {
	if len(a.Gardenlets) == 0 {
		p.Lead(term.Bold, "No gardenlet", " may %s", a.Question)
	} else {
		p.Lead(term.Bold, "The gardenlets of "+words.Counted(len(a.Seeds), "seed")+" and "+words.Counted(len(a.Shoots),
			"shoot"), " may %s",
			a.Question)
	}
	seeds, shoots := a.Gardenlets[:len(a.Seeds)], a.Gardenlets[len(a.Seeds):]
	if len(seeds) > 0 {
		p.Heading("Seeds")
		p.Table(permissionRows(seeds))
	}
	if len(shoots) > 0 {
		p.Heading("Shoots (only a self-hosted one has a gardenlet of its own)")
		p.Table(permissionRows(shoots[:min(len(shoots), mostShoots)]))
		if len(shoots) > mostShoots {
			p.Line("  and %d more, which -o json lists", len(shoots)-mostShoots)
		}
	}
	p.Notes(append(slices.Clip(a.Hints), query.MissingNote(a.MissingKinds), a.Note)...)
}

func permissionRows(permissions []query.Permission) [][]string {
	var rows [][]string
	for _, permission := range permissions {
		why := permission.Rule
		if len(permission.Path) > 0 {
			var steps []string
			for _, hop := range permission.Path {
				steps = append(steps, query.Describe(hop.To))
			}
			why = "by " + strings.Join(steps, " -> ")
		}
		if permission.Finding != nil {
			why += " (until " + permission.Finding.Rule + " is enforced)"
		}
		rows = append(rows, []string{query.KeyOf(permission.Client).String(), permission.Reason, why})
	}
	return rows
}

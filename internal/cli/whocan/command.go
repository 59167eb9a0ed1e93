// Package whocan is the command that lists the clients that may do something.
package whocan

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

func Command() *cobra.Command {
	var (
		garden origin.Origin
		flags  query.Action
	)
	command := &cobra.Command{
		Use:   "who-can VERB RESOURCE NAME",
		Short: "List the gardenlets and extensions that may do something, each with its reason",
		Example: term.Examples(
			"who-can get secret aws-credentials -n garden-shop --sample",
			"who-can update shoots.core.gardener.cloud archive -n garden-research --sample -o json",
		),
	}
	garden.AddActionFlags(command, &flags)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, arguments []string) (term.Report, error) {
		action, err := garden.Action(flags, arguments)
		if err != nil {
			return nil, err
		}
		ev, err := garden.Evaluator(ctx)
		if err == nil {
			err = garden.Verify(ctx, ev, query.Question{Action: action}, true)
		}
		if err != nil {
			return nil, err
		}
		audience, err := ev.WhoCan(ctx, action)
		if err == nil {
			err = ev.AddExtensions(ctx, audience)
		}
		return report{audience}, err
	})
	return command
}

type report struct{ *query.Audience }

// mostRows bounds the lists of shoots and of extensions.
const mostRows = 20

func (a report) WriteText(p *term.Page) {
	who := "No gardenlet"
	if len(a.Gardenlets) > 0 {
		who = "The gardenlets of " + words.Counted(len(a.Seeds), "seed") + " and " + words.Counted(len(a.Shoots), "shoot")
	}
	extensions := "no extension may"
	if len(a.Extensions) > 0 {
		extensions = "the extensions below may"
	}
	p.Lead(term.Bold, who, " may %s; %s", a.Question, extensions)
	p.Caveats(slices.Concat(a.Hints, a.Sentences())...)
	var rows [][]string
	for _, gardenlet := range a.Gardenlets {
		rows = append(rows, row(state.KeyOf(gardenlet.Client).String(), gardenlet))
	}
	for _, extension := range a.Extensions {
		rows = append(rows, row(strings.TrimPrefix(extension.User, gardener.ServiceAccountPrefix), extension.Grounds))
	}
	seeds, gardenlets := len(a.Seeds), len(a.Gardenlets)
	p.Section("Seeds", rows[:seeds], seeds)
	p.Section("Shoots (only a self-hosted one has a gardenlet of its own)", byRBACFirst(rows[seeds:gardenlets]), mostRows)
	p.Section("Extensions, by ServiceAccount", byRBACFirst(rows[gardenlets:]), mostRows)
}

// byRBACFirst keeps the surprises from being cut off.
func byRBACFirst(rows [][]string) [][]string {
	others := slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return row[1] == query.ByRBAC })
	return append(slices.DeleteFunc(rows, func(row []string) bool { return row[1] != query.ByRBAC }), others...)
}

func row(name string, grounds query.Grounds) []string {
	why := grounds.Rule
	if len(grounds.Path) > 0 {
		var steps []string
		for _, hop := range grounds.Path {
			steps = append(steps, query.Describe(hop.To))
		}
		why = "by " + strings.Join(steps, " -> ")
	}
	if grounds.Finding != nil {
		why += " (until " + grounds.Finding.Rule + " is enforced)"
	}
	if a := grounds.Admission; a != nil && a.Message != "" {
		why += " (" + a.Endpoint + ": " + a.Message + ")"
	}
	return []string{name, grounds.Reason, why}
}

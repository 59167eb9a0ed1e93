// Package whocan is the command that lists the clients that may do something.
package whocan

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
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

// Package reach is the command that says what a compromised client can touch.
package reach

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
)

// Command gives the subcommand.
func Command() *cobra.Command {
	var (
		garden         origin.Origin
		verb, resource string
	)
	command := &cobra.Command{
		Use:   "reach --seed NAME",
		Short: "List all that a compromised seed can touch, and the credentials to rotate",
		Example: term.Examples(
			"reach --seed gcp-us --sample",
			"reach --seed aws-eu --verb get --resource secrets --sample",
		),
		Args: cobra.NoArgs,
	}
	command.Flags().StringVar(&verb, "verb", "", "list only what this `VERB` is allowed on")
	command.Flags().StringVar(&resource, "resource", "", "list only this `RESOURCE`")
	term.CompleteWith(command, "verb", query.Verbs...)
	term.CompleteWith(command, "resource", query.ResourceNames()...)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, _ []string) (term.Report, error) {
		who, whoErr := garden.Asker.Required()
		scope, scopeErr := query.ParseScope(verb, resource)
		if err := errors.Join(whoErr, scopeErr); err != nil {
			return nil, err
		}
		set, err := garden.Open(ctx)
		if err != nil {
			return nil, err
		}
		answer, err := query.ReachOf(ctx, set, who, scope)
		return report{answer}, err
	})
	return command
}

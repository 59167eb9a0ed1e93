// Package sizes is the command that measures objects as the size limit does.
package sizes

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
)

func Command() *cobra.Command {
	var (
		garden  origin.Origin
		options SizeOptions
	)
	command := &cobra.Command{
		Use:     "sizes",
		Short:   "Measure objects as the size limit does, and say whom a limit would block",
		Example: term.Examples("sizes --sample", "sizes --resource shoots --limit 600 --sample"),
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringVar(&options.Limit, "limit", "", "a `QUANTITY` to try, such as 100Ki (default: the limits of --config)")
	flags.StringVar(&options.Resource, "resource", "", "measure only this `RESOURCE`")
	term.CompleteWith(command, "resource", query.ResourceNames()...)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, _ []string) (term.Report, error) {
		return Measure(ctx, &garden, options)
	})
	return command
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/inspect"
)

func sizesCommand() *cobra.Command {
	var (
		shared  common
		options inspect.SizeOptions
	)
	command := &cobra.Command{
		Use:     "sizes",
		Short:   "Measure objects as the size limit does, and say whom a limit would block",
		Example: examples("sizes --sample", "sizes --resource shoots --limit 600 --sample"),
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&options.Limit, "limit", "",
		"a `QUANTITY` to try, such as 100Ki (default: the limits of --config)")
	command.Flags().StringVar(&options.Resource, "resource", "", "measure only this `RESOURCE`")
	completeWith(command, "resource", inspect.ResourceNames()...)
	shared.addAskerFlags(command)
	shared.report(command, func(ctx context.Context, _ []string) (inspect.Report, error) {
		options.Who = shared.asker
		return inspect.Measure(ctx, &shared.origin, options)
	})
	return command
}

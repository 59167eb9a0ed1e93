package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/inspect"
)

func whoCanCommand() *cobra.Command {
	var (
		shared common
		flags  inspect.Action
	)
	command := &cobra.Command{
		Use:   "who-can VERB RESOURCE NAME",
		Short: "List the gardenlets that may do something, each with its reason",
		Example: examples(
			"who-can get secret aws-credentials -n garden-shop --sample",
			"who-can update shoots.core.gardener.cloud archive -n garden-research --sample -o json",
		),
	}
	shared.addActionFlags(command, &flags)
	shared.report(command, func(ctx context.Context, arguments []string) (inspect.Report, error) {
		action, err := flags.WithArguments(arguments)
		if err != nil {
			return nil, err
		}
		set, err := shared.open(ctx)
		if err != nil {
			return nil, err
		}
		return inspect.WhoCan(ctx, set, action)
	})
	return command
}

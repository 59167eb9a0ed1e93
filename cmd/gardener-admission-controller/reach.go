package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/inspect"
)

func reachCommand() *cobra.Command {
	var (
		shared         common
		verb, resource string
	)
	command := &cobra.Command{
		Use:   "reach --seed NAME",
		Short: "List all that a compromised seed can touch, and the credentials to rotate",
		Example: examples(
			"reach --seed gcp-us --sample",
			"reach --seed aws-eu --verb get --resource secrets --sample",
		),
		Args: cobra.NoArgs,
	}
	command.Flags().StringVar(&verb, "verb", "", "list only what this `VERB` is allowed on")
	command.Flags().StringVar(&resource, "resource", "", "list only this `RESOURCE`")
	completeWith(command, "verb", inspect.Verbs...)
	completeWith(command, "resource", inspect.ResourceNames()...)
	shared.addAskerFlags(command)
	shared.report(command, func(ctx context.Context, _ []string) (inspect.Report, error) {
		who, whoErr := shared.asker.Required()
		scope, scopeErr := inspect.ParseScope(verb, resource)
		if err := errors.Join(whoErr, scopeErr); err != nil {
			return nil, err
		}
		set, err := shared.open(ctx)
		if err != nil {
			return nil, err
		}
		return inspect.ReachOf(ctx, set, who, scope)
	})
	return command
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/inspect"
)

func explainCommand() *cobra.Command {
	var (
		shared common
		action inspect.Action
		line   string
	)
	command := &cobra.Command{
		Use:   "explain (VERB RESOURCE [NAME] | --error LINE)",
		Short: "Say why a gardenlet is allowed or refused something",
		Long: "Gives the authorizers' verdict, the rule, and the chain of objects that leads to the client, or where it " +
			"ends.\n" +
			"Exits with 0 if allowed, 1 if refused, and 2 if it cannot answer.",
		Example: examples(
			"explain get secret aws-credentials -n garden-shop --seed aws-eu --sample",
			"explain list shoots -l name.seed.gardener.cloud/aws-eu=true --seed aws-eu --sample",
			`explain --sample --error 'secrets "aws-credentials" is forbidden: User "gardener.cloud:system:seed:gcp-us" cannot get resource "secrets" in API group "" in the namespace "garden-shop"'`,
		),
	}
	command.Flags().StringVar(&line, "error", "",
		"a `LINE` of a log that says: is forbidden: User ... cannot ...; - reads standard input")
	shared.addActionFlags(command, &action)
	shared.addAskerFlags(command)
	shared.report(command, func(ctx context.Context, arguments []string) (inspect.Report, error) {
		question, err := inspect.ReadQuestion(shared.asker, action, arguments, line, shared.origin.Stdin)
		if err != nil {
			return nil, err
		}
		set, err := shared.open(ctx, line)
		if err != nil {
			return nil, err
		}
		return inspect.Explain(ctx, set, question)
	})
	return command
}

// Package explain is the command that says why a client is allowed or refused something.
package explain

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
		action query.Action
		line   string
	)
	command := &cobra.Command{
		Use:   "explain (VERB RESOURCE [NAME] | --error LINE)",
		Short: "Say why a gardenlet is allowed or refused something",
		Long: "Gives the authorizers' verdict, the rule, and the path of objects that leads to the client, or where it " +
			"ends.\n" +
			"Exits with 0 if allowed, 1 if refused, and 2 if it cannot answer.",
		Example: term.Examples(
			"explain get secret aws-credentials -n garden-shop --seed aws-eu --sample",
			"explain list shoots -l name.seed.gardener.cloud/aws-eu=true --seed aws-eu --sample",
			`explain --sample --error 'secrets "aws-credentials" is forbidden: User "gardener.cloud:system:seed:gcp-us" cannot get resource "secrets" in API group "" in the namespace "garden-shop"'`,
		),
	}
	command.Flags().StringVar(&line, "error", "",
		"a `LINE` of a log that says: is forbidden: User ... cannot ...; - reads standard input")
	garden.AddActionFlags(command, &action)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, arguments []string) (term.Report, error) {
		question, err := ReadQuestion(garden.Asker, action, arguments, line, garden.Stdin)
		if err != nil {
			return nil, err
		}
		set, err := garden.Open(ctx, line)
		if err != nil {
			return nil, err
		}
		answer, err := query.Explain(ctx, set, question)
		return report{answer}, err
	})
	return command
}

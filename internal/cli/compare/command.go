// Package compare is the command that compares our answers with those of a live garden's authorizers.
package compare

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
)

// Command gives the subcommand.
func Command() *cobra.Command {
	var (
		garden  origin.Origin
		options CompareOptions
	)
	command := &cobra.Command{
		Use:   "compare",
		Short: "Before a switch: compare our answers with those of a live garden's authorizers",
		Long: "Asks the live garden, by SubjectAccessReview, and ourselves the same sample of questions, and groups the " +
			"differences by cause.\n" +
			"It changes nothing, and needs no more than the admission controller's own role.\n" +
			"Manifests have no incumbent, so there our own audit mode stands in, which shows what the hardening rules " +
			"change.\n" +
			"Exits with 0 if there is no difference, 1 if there is one, and 2 if it cannot answer.",
		Example: term.Examples("compare --hardening=audit --sample", "compare --seed aws-eu --sample"),
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	flags.IntVar(&options.Questions, "questions", 1000, "the most questions to ask")
	flags.Float32Var(&options.Rate, "rate", 50, "the most questions a second")
	flags.DurationVar(&options.Pause, "pause", 2*time.Second, "how long to wait before a mismatch is asked again")
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, _ []string) (term.Report, error) {
		return Compare(ctx, &garden, options)
	})
	return command
}

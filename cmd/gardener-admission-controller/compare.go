package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/inspect"
)

func compareCommand() *cobra.Command {
	var (
		shared  common
		options inspect.CompareOptions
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
		Example: examples("compare --hardening=audit --sample", "compare --seed aws-eu --sample"),
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	flags.IntVar(&options.Questions, "questions", 1000, "the most questions to ask")
	flags.Float32Var(&options.Rate, "rate", 50, "the most questions a second")
	flags.DurationVar(&options.Pause, "pause", 2*time.Second, "how long to wait before a mismatch is asked again")
	shared.addAskerFlags(command)
	shared.report(command, func(ctx context.Context, _ []string) (inspect.Report, error) {
		options.Who = shared.asker
		return inspect.Compare(ctx, &shared.origin, options)
	})
	return command
}

// Package check is the command that sends manifests through the admission endpoints.
package check

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
)

// Command gives the subcommand.
func Command() *cobra.Command {
	var (
		garden  origin.Origin
		options CheckOptions
	)
	command := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Send manifests through the admission endpoints, without applying them",
		Long: "Sends manifests, or whole AdmissionReviews, through every endpoint whose registration matches, mutating " +
			"first.\n" +
			"Exits with 0 if all are allowed, 1 if one is refused, and 2 if there is no object or it cannot answer.",
		Example: term.Examples(
			"echo '{apiVersion: v1, kind: Secret, metadata: {name: aws-credentials, namespace: garden-shop}}' | "+
				"gardener-admission-controller check -f - --sample",
			"echo '{apiVersion: v1, kind: Namespace, metadata: {name: garden-retired}}' | gardener-admission-controller check "+
				"-f - --operation DELETE --sample",
		),
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringArrayVarP(&options.Paths, "filename", "f", nil,
		"the `PATH` of what to check: a file, a folder or -; repeatable")
	flags.StringArrayVar(&options.OldPaths, "old", nil,
		"the `PATH` of the objects' old versions, which makes each that is there an UPDATE; repeatable")
	flags.StringVar(&options.Operation, "operation", "", "the `OPERATION` for all manifests: CREATE, UPDATE or DELETE")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the `NAMESPACE` of objects that have none")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	term.CompleteWith(command, "operation", "CREATE", "UPDATE", "DELETE")
	garden.CompleteNames(command, "namespace", gardener.Namespaces)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, _ []string) (_ term.Report, err error) {
		options.Stdin = garden.Stdin
		if options.Who, err = garden.Asker.Identity(); err != nil {
			return nil, err
		}
		set, err := garden.Open(ctx, slices.Concat(options.Paths, options.OldPaths)...)
		if err != nil {
			return nil, err
		}
		submission, err := ReadSubmission(options)
		if err != nil {
			return nil, err
		}
		return Check(ctx, set, submission)
	})
	return command
}

package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/inspect"
)

func checkCommand() *cobra.Command {
	var (
		shared  common
		options inspect.CheckOptions
	)
	command := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Send manifests through the admission endpoints, without applying them",
		Long: "Sends manifests, or whole AdmissionReviews, through every endpoint whose registration matches, mutating " +
			"first.\n" +
			"Exits with 0 if all are allowed, 1 if one is refused, and 2 if there is no object or it cannot answer.",
		Example: examples(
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
	completeWith(command, "operation", "CREATE", "UPDATE", "DELETE")
	shared.completeFromGarden(command, "namespace", namespaceNames)
	shared.addAskerFlags(command)
	shared.report(command, func(ctx context.Context, _ []string) (_ inspect.Report, err error) {
		options.Stdin = shared.origin.Stdin
		if options.Who, err = shared.asker.Identity(); err != nil {
			return nil, err
		}
		set, err := shared.open(ctx, slices.Concat(options.Paths, options.OldPaths)...)
		if err != nil {
			return nil, err
		}
		submission, err := inspect.ReadSubmission(options)
		if err != nil {
			return nil, err
		}
		return inspect.Check(ctx, set, submission)
	})
	return command
}

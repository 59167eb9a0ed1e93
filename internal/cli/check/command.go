// Package check is the command that sends manifests through the admission endpoints.
package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
)

func Command() *cobra.Command {
	var (
		garden  origin.Origin
		options Options
	)
	command := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Send manifests through the admission endpoints, without applying them",
		Long: "Sends manifests, or whole AdmissionReviews, through the admission endpoints, as the garden would.\n" +
			"An object that the garden holds is checked as an UPDATE. The first lines say what was not checked.\n" +
			"Exits with 0 if all are allowed, 1 if one is refused, and 2 if there is no object or it cannot answer.",
		Example: term.Examples(
			"echo '{apiVersion: v1, kind: Secret, metadata: {name: aws-credentials, namespace: garden-shop}}' | "+
				"gardener-admission-controller check -f - --sample",
			"echo '{apiVersion: v1, kind: Namespace, metadata: {name: garden-retired}}' | "+
				"gardener-admission-controller check -f - --operation DELETE --sample",
		),
	}
	flags := command.Flags()
	flags.StringArrayVarP(&options.Paths, "filename", "f", nil,
		"the `PATH` of what to check: a file, a folder or -; repeatable")
	flags.StringArrayVar(&options.OldPaths, "old", nil,
		"the `PATH` of the objects' old versions, in place of those that the garden holds; repeatable")
	flags.StringVar(&options.Operation, "operation", "", "the `OPERATION` for all manifests: CREATE, UPDATE or DELETE")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the `NAMESPACE` of objects that have none")
	flags.BoolP("recursive", "R", true, "accepted as by kubectl; folders are always read at any depth")
	term.CompleteWith(command, "operation", "CREATE", "UPDATE", "DELETE")
	garden.CompleteNames(command, "namespace", gardener.Namespaces)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	pathsOf := collectPaths(flags, map[string]*[]string{"filename": &options.Paths, "old": &options.OldPaths,
		"garden": &garden.Paths})
	term.Answer(command, func(ctx context.Context, arguments []string) (term.Report, error) {
		for i, path := range arguments {
			paths := &options.Paths
			if flags.Changed("filename") {
				paths = cmp.Or(pathsOf(i), paths)
			}
			*paths = append(*paths, path)
		}
		return run(ctx, &garden, options)
	})
	return command
}

func run(ctx context.Context, garden *origin.Origin, options Options) (_ *Checked, err error) {
	if len(options.Paths) == 0 {
		return nil, errors.New("say what to check: -f FILE, -f FOLDER, or -f - for standard input")
	}
	options.Stdin, options.Namespace = garden.Stdin, cmp.Or(options.Namespace, garden.Namespace())
	if options.Who, err = garden.Asker.Identity(); err != nil {
		return nil, err
	}
	paths := slices.Concat(options.Paths, options.OldPaths)
	if err := garden.OneStdin(paths...); err != nil {
		return nil, err
	}
	submission, err := ReadSubmission(options)
	if err != nil {
		return nil, err
	}
	var set *endpoints.Set
	if garden.Observe = submission.Observe; garden.IsLive() {
		set, err = submission.openAsMember(ctx, garden)
	}
	if set == nil && err == nil {
		set, err = garden.Open(ctx)
	}
	if err != nil {
		return nil, err
	}
	if garden.ConfigPath == "" {
		submission.leaveOut("size and count limits", "give --config the Garden resource or the server's ConfigMap")
	} else if len(set.Config.Server.ResourceAdmission.Limits) == 0 {
		submission.leaveOut("size and count limits", "the configuration sets none")
	}
	return Check(ctx, set, submission)
}

// collectPaths tells which of the flags an argument follows, if any. A shell turns --old *.yaml into one value and
// further arguments.
func collectPaths(flags *pflag.FlagSet, lists map[string]*[]string) (pathsOf func(argument int) *[]string) {
	var owners []*[]string // of the arguments before the last of the flags
	var last *[]string
	for name, list := range lists {
		flag := flags.Lookup(name)
		flag.DefValue = "" // or the help would show []
		flag.Value = watchedValue{flag.Value, func() {
			for len(owners) < flags.NArg() {
				owners = append(owners, last)
			}
			last = list
		}}
	}
	return func(argument int) *[]string {
		if argument < len(owners) {
			return owners[argument]
		}
		return last
	}
}

type watchedValue struct {
	pflag.Value
	onSet func()
}

func (v watchedValue) Set(text string) error {
	v.onSet()
	return v.Value.Set(text)
}

// Package cli is the command line of garden-installer.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/install/engine"
)

const (
	exitDifferences = 1
	exitFailure     = 2
)

var errDifferences = errors.New("the clusters differ from the file")

// Run executes a command line and returns its exit code.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	root := &cobra.Command{
		Use:   "garden-installer",
		Short: "Install gardener-apiserver, or the system components of a seed",
		Example: "  garden-installer render -f seed.yaml\n  garden-installer apply -f garden.yaml " +
			"--virtual-kubeconfig virtual.kubeconfig",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.AddCommand(renderCommand(), diffCommand(), applyCommand(), destroyCommand())
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errDifferences):
		return exitDifferences
	case ctx.Err() != nil:
		fmt.Fprintln(errOut, "error: interrupted; the same command resumes the work")
	default:
		fmt.Fprintln(errOut, "error:", err)
	}
	return exitFailure
}

// fileCommand calls run after it has read and checked the file.
func fileCommand(use, short string, run func(*cobra.Command, installation) error) *cobra.Command {
	var file string
	command := &cobra.Command{
		Use: use + " -f FILE", Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			loaded, err := load(file, command.InOrStdin())
			if err != nil {
				return err
			}
			return run(command, loaded)
		},
	}
	command.Flags().FuncP("filename", "f", "`file` of kind Garden or Seed, or - for standard input",
		func(name string) error {
			if file != "" {
				return errors.New("give one file at a time")
			}
			file = name
			return nil
		})
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	return command
}

// clusterCommand also connects to the clusters that the file's kind needs.
func clusterCommand(use, short string, options *engine.Options,
	run func(*cobra.Command, installation, []*engine.Cluster) error) *cobra.Command {
	var access kubeconfigFlags
	command := fileCommand(use, short, func(command *cobra.Command, loaded installation) error {
		if options.Timeout < 0 {
			return errors.New("--timeout must not be negative")
		}
		options.Out, options.Notices = command.OutOrStdout(), command.ErrOrStderr()
		clusters, err := access.connect(loaded, *options)
		if err != nil {
			return err
		}
		return run(command, loaded, clusters)
	})
	access.bind(command.Flags())
	command.Flags().BoolVar(&options.AcceptClusters, "accept-clusters", false,
		"allow other clusters than those that the Garden was installed on")
	return command
}

func renderCommand() *cobra.Command {
	return fileCommand("render", "Print the objects as YAML, without a cluster and without the values of Secrets",
		func(command *cobra.Command, loaded installation) error {
			return loaded.Render(command.OutOrStdout())
		})
}

func diffCommand() *cobra.Command {
	options := engine.Options{Diff: true}
	command := clusterCommand("diff", "Show what apply would change; exit with 1 if anything", &options,
		func(command *cobra.Command, loaded installation, clusters []*engine.Cluster) error {
			if err := loaded.Apply(command.Context(), clusters...); err != nil {
				return err
			}
			if slices.ContainsFunc(clusters, (*engine.Cluster).Changed) {
				return errDifferences
			}
			return nil
		})
	bindAdopt(command, &options)
	return command
}

func applyCommand() *cobra.Command {
	var options engine.Options
	var confirmed bool
	command := clusterCommand("apply", "Create, update and prune the objects, then wait until they are healthy", &options,
		func(command *cobra.Command, loaded installation, clusters []*engine.Cluster) error {
			risky, err := preflight(command, loaded, clusters)
			switch {
			case err != nil || !risky || confirmed:
			case isTerminal(command.InOrStdin()):
				err = confirm(command, clusters, "changed")
			default:
				err = errors.New("nothing was changed: this apply needs confirmation, and there is no terminal to ask on; " +
					"review it with diff, then give --yes")
			}
			if err != nil {
				return err
			}
			return loaded.Apply(command.Context(), clusters...)
		})
	bindWait(command, &options)
	bindAdopt(command, &options)
	command.Flags().BoolVarP(&confirmed, "yes", "y", false, "confirm deletions and other risky changes")
	return command
}

func destroyCommand() *cobra.Command {
	var options engine.Options
	var confirmed bool
	command := clusterCommand("destroy", "Delete what apply has created, but keep the encryption key", &options,
		func(command *cobra.Command, loaded installation, clusters []*engine.Cluster) error {
			if !confirmed {
				fmt.Fprintln(command.ErrOrStderr(), loaded.DestroyWarning())
				if err := confirm(command, clusters, "deleted"); err != nil {
					return err
				}
			}
			if err := loaded.Destroy(command.Context(), clusters...); err != nil {
				return err
			}
			if !slices.ContainsFunc(clusters, (*engine.Cluster).Changed) {
				clusters[0].Progress("nothing to delete in the %s cluster at %s", clusters[0].Name, clusters[0].Host)
			}
			return nil
		})
	bindWait(command, &options)
	command.Flags().BoolVarP(&confirmed, "yes", "y", false, "do not ask first")
	return command
}

func bindWait(command *cobra.Command, options *engine.Options) {
	command.Flags().BoolVar(&options.Wait, "wait", true, "wait for the objects; --wait=false returns at once")
	command.Flags().DurationVar(&options.Timeout, "timeout", 0,
		"limit of each wait (default 5m for a Garden, 2m for a Seed)")
}

func bindAdopt(command *cobra.Command, options *engine.Options) {
	command.Flags().BoolVar(&options.Adopt, "adopt", false, "take over existing objects that the installer did not create")
}

package origin

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/pkg/graph"
)

const HardeningUsage = "audit or enforce: the mode of every hardening rule that has none of its own in the " +
	"configuration"

func (o *Origin) AddConnectionFlags(command *cobra.Command) {
	command.PreRun = func(command *cobra.Command, _ []string) { o.prepare(command.InOrStdin(), command.ErrOrStderr()) }
	flags := command.Flags()
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "read the live garden of this `FILE` (default: as kubectl finds it)")
	flags.StringVar(&o.Context, "context", "", "the `NAME` of the kubeconfig's context")
}

// AddFlags gives a command the flags of any garden and its settings.
func (o *Origin) AddFlags(command *cobra.Command) {
	o.AddConnectionFlags(command)
	flags := command.Flags()
	flags.StringArrayVar(&o.Paths, "garden", nil,
		"read the garden's objects from this `PATH`: a file, a folder or -; repeatable")
	flags.BoolVar(&o.Sample, "sample", false, "use the embedded sample garden")
	flags.StringVar(&o.ConfigPath, "config", "",
		"a `FILE` with the server's limits and modes: its configuration, its ConfigMaps or the Garden resource")
	flags.StringVar(&o.Overrides.Hardening, "hardening", "", HardeningUsage)
	command.MarkFlagsMutuallyExclusive("garden", "sample", "kubeconfig")
	command.MarkFlagsMutuallyExclusive("garden", "sample", "context")
	term.CompleteWith(command, "hardening", "audit", "enforce")
}

func (o *Origin) AddAskerFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.Asker.Seed, "seed", "", "ask as the gardenlet of the seed with this `NAME`")
	flags.StringVar(&o.Asker.Shoot, "shoot", "", "ask as the gardenlet of the self-hosted shoot `NAMESPACE/NAME`")
	flags.StringVar(&o.Asker.User, "as", "", "ask as this `USER`")
	flags.StringArrayVar(&o.Asker.Groups, "as-group", nil, "a `GROUP` of the user of --as; repeatable")
	command.MarkFlagsMutuallyExclusive("seed", "shoot", "as")
	o.CompleteNames(command, "seed", gardener.Seeds)
	o.CompleteNames(command, "shoot", gardener.Shoots)
}

func (o *Origin) prepare(stdin io.Reader, stderr io.Writer) {
	telemetry.SetupLog(io.Discard, "error", "text") // client-go would log what the commands report
	o.Stdin, o.Stderr = stdin, stderr
}

// completionPatience keeps a slow garden from freezing the shell.
const completionPatience = 5 * time.Second

// CompleteNames offers the garden's objects of a resource as a flag's values.
func (o *Origin) CompleteNames(command *cobra.Command, flag string, resource *gardener.Resource) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			var keys []string
			for _, object := range o.objects(command.Context(), resource) {
				keys = append(keys, state.KeyOf(object).String())
			}
			return term.StartingWith(typed, keys)
		}))
}

// objects lists those of a resource that the graphs know. It hides errors, for which completion has no place.
func (o *Origin) objects(ctx context.Context, resource *gardener.Resource) []graph.Vertex {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	o.prepare(strings.NewReader(""), io.Discard)
	set, err := o.open(ctx)
	if err != nil {
		return nil
	}
	return query.NewEvaluator(set).Mentioned(resource.Kind)
}

// AddAuditLogFlag gives a function that adds a command's arguments to the flag's paths: a shell's pattern makes
// arguments of all its files but the first.
func AddAuditLogFlag(command *cobra.Command, usage string) (paths func(arguments []string) []string) {
	logs := command.Flags().StringArray("audit-log", nil, usage)
	command.Args = func(command *cobra.Command, arguments []string) error {
		if len(*logs) > 0 {
			return nil
		}
		return cobra.NoArgs(command, arguments)
	}
	return func(arguments []string) []string { return append(*logs, arguments...) }
}

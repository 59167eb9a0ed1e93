package origin

import (
	"io"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/telemetry"
)

// HardeningUsage describes the flag --hardening.
const HardeningUsage = "audit or enforce: the mode of every hardening rule that has none of its own in the " +
	"configuration"

// AddFlags gives a command the flags of a garden and its settings.
func (o *Origin) AddFlags(command *cobra.Command) {
	command.PreRun = func(command *cobra.Command, _ []string) { o.prepare(command.InOrStdin(), command.ErrOrStderr()) }
	flags := command.Flags()
	flags.StringArrayVar(&o.Paths, "garden", nil,
		"read the garden's objects from this `PATH`: a file, a folder or -; repeatable")
	flags.BoolVar(&o.Sample, "sample", false, "use the embedded sample garden")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "",
		"read the live garden of this `FILE` (default: as kubectl finds it)")
	flags.StringVar(&o.Context, "context", "", "the `NAME` of the kubeconfig's context")
	flags.StringVar(&o.ConfigPath, "config", "", "the server's configuration `FILE`, for its limits and modes")
	flags.StringVar(&o.Overrides.Hardening, "hardening", "", HardeningUsage)
	command.MarkFlagsMutuallyExclusive("garden", "sample", "kubeconfig")
	command.MarkFlagsMutuallyExclusive("garden", "sample", "context")
	term.CompleteWith(command, "hardening", "audit", "enforce")
}

// AddAskerFlags lets the user say who asks.
func (o *Origin) AddAskerFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.Asker.Seed, "seed", "", "ask as the gardenlet of the seed with this `NAME`")
	flags.StringVar(&o.Asker.Shoot, "shoot", "", "ask as the gardenlet of the self-hosted shoot `NAMESPACE/NAME`")
	flags.StringVar(&o.Asker.User, "as", "", "ask as this `USER`")
	flags.StringArrayVar(&o.Asker.Groups, "as-group", nil, "a `GROUP` of the user of --as; repeatable")
	command.MarkFlagsMutuallyExclusive("seed", "shoot", "as")
	o.CompleteFromGarden(command, "seed", query.Seeds)
	o.CompleteFromGarden(command, "shoot", query.Shoots)
}

// AddActionFlags lets the user say what the arguments VERB RESOURCE NAME leave open.
func (o *Origin) AddActionFlags(command *cobra.Command, action *query.Action) {
	flags := command.Flags()
	flags.StringVarP(&action.Namespace, "namespace", "n", "", "the object's `NAMESPACE`")
	flags.StringVar(&action.Subresource, "subresource", "", "a `SUBRESOURCE`, such as status")
	flags.StringVarP(&action.LabelSelector, "selector", "l", "", "the label `SELECTOR` of a list or watch")
	flags.StringVar(&action.FieldSelector, "field-selector", "", "the field `SELECTOR` of a list or watch")
	o.CompleteFromGarden(command, "namespace", NamespaceNames)
	command.ValidArgsFunction = o.completeAction(action)
}

func (o *Origin) prepare(stdin io.Reader, stderr io.Writer) {
	telemetry.SetupLog(io.Discard, "error", "text") // client-go would log what the commands report
	o.Stdin, o.Stderr = stdin, stderr
}

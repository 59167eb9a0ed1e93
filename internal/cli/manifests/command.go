package manifests

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
)

type manifestsFlags struct {
	server             Server
	chain              Chain
	configPath, caPath string
	registration       Registration
}

func Command() *cobra.Command {
	var f manifestsFlags
	command := &cobra.Command{
		Use:   "manifests",
		Short: "Print the webhook registrations and kube-apiserver's AuthorizationConfiguration",
		Long: "Prints what kube-apiserver needs in order to call the server, as YAML: both webhook configurations, " +
			"and then\nthe AuthorizationConfiguration. That is a file for kube-apiserver, not an object, " +
			"so each part has a subcommand.",
		Example: term.Examples(
			"manifests webhooks --service --repairable --ca-bundle ca.crt | kubectl apply -f -",
			"manifests authorization > authorization.yaml",
			"manifests kubeconfig seed-authorizer --url https://admission.example --ca-bundle ca.crt"),
		Args: cobra.NoArgs, RunE: f.printing(f.webhooks, f.authorization),
	}
	command.AddCommand(
		&cobra.Command{Use: "webhooks", Short: "Print both webhook configurations", Args: cobra.NoArgs,
			RunE: f.printing(f.webhooks)},
		&cobra.Command{Use: "authorization", Short: "Print the file for kube-apiserver's --authorization-config",
			Args: cobra.NoArgs, RunE: f.printing(f.authorization)},
		&cobra.Command{
			Use:   "kubeconfig AUTHORIZER",
			Short: "Print the kubeconfig by which kube-apiserver reaches seed-authorizer or shoot-authorizer",
			Args:  cobra.ExactArgs(1), ValidArgs: Authorizers(), RunE: f.printing(f.kubeconfig),
		},
	)
	flags := command.PersistentFlags()
	flags.StringVarP(&f.server.Namespace, "namespace", "n", "garden", "the server's namespace")
	flags.StringVar(&f.server.URL, "url", "",
		"the server's `URL` (default https://gardener-admission-controller.NAMESPACE)")
	flags.BoolVar(&f.server.ByService, "service", false, "let admission webhooks refer to the Service instead of a URL")
	flags.StringVar(&f.caPath, "ca-bundle", "", "a PEM `FILE` with the certificates that kube-apiserver is to trust")
	flags.StringVar(&f.configPath, "config", "",
		"the server's configuration `FILE`, whose limits register validate-resource-size")
	flags.BoolVar(&f.registration.Repairable, "repairable", false,
		"add the chart's match conditions, so that a dead server does not block its own repair")
	flags.StringVar(&f.registration.Entries, "entries", AllEntries, "which webhooks to print: all; or gardener, which "+
		"Gardener v1.150 registers")
	flags.StringVar(&f.chain.KubeconfigFolder, "kubeconfig-dir", "/etc/kubernetes/gardener-admission-controller",
		"the `FOLDER` in which kube-apiserver finds AUTHORIZER.kubeconfig")
	flags.BoolVar(&f.chain.Nodes, "node-authorizer", false,
		"put the Node authorizer first, for a garden cluster that has nodes")
	command.MarkFlagsMutuallyExclusive("url", "service")
	return command
}

// printing prints all parts or, if one fails, none.
func (f *manifestsFlags) printing(parts ...func(*cobra.Command) ([]any, error)) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		if err := f.server.Validate(); err != nil {
			return err
		}
		if f.caPath != "" {
			text, err := os.ReadFile(f.caPath)
			if err == nil {
				f.server.CABundle, err = Certificates(text)
			}
			if err != nil {
				return fmt.Errorf("--ca-bundle %s: %w", f.caPath, err)
			}
		}
		var all []any
		for _, part := range parts {
			objects, err := part(command)
			if err != nil {
				return err
			}
			all = append(all, objects...)
		}
		return Print(command.OutOrStdout(), all...)
	}
}

func (f *manifestsFlags) webhooks(command *cobra.Command) ([]any, error) {
	cfg, warnings, err := config.Load(f.configPath, config.Overrides{})
	term.Warn(command.ErrOrStderr(), warnings...)
	if err != nil {
		return nil, err
	}
	if entries := f.registration.Entries; entries != AllEntries && entries != GardenersEntries {
		return nil, fmt.Errorf("--entries must be all or gardener, not %q; to isolate seeds under gardener-operator, "+
			"install the guard", entries)
	}
	validating, mutating := Webhooks(cfg, f.server, f.registration)
	return []any{validating, mutating}, nil
}

func (f *manifestsFlags) authorization(*cobra.Command) ([]any, error) {
	object, err := Authorization(f.chain)
	return []any{object}, err
}

func (f *manifestsFlags) kubeconfig(command *cobra.Command) ([]any, error) {
	object, err := Kubeconfig(command.Flags().Arg(0), f.server)
	return []any{object}, err
}

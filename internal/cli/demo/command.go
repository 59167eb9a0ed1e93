package demo

import (
	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/telemetry"
)

// Command gives the subcommand.
func Command() *cobra.Command {
	var (
		paths      []string
		configPath string
		overrides  config.Overrides
		options    Options
	)
	command := &cobra.Command{
		Use:   "demo",
		Short: "Serve a sample garden on loopback, and print requests to try",
		Long: "Runs the whole server on a sample garden, or on your manifests, with a throwaway certificate.\n" +
			"It needs no cluster and no network. Of a configuration it uses all but the listeners and the connection.",
		Example: "  gardener-admission-controller demo --sample\n  gardener-admission-controller demo --garden dump.yaml " +
			"--hardening=enforce",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, warnings, err := config.Load(configPath, overrides)
			term.Warn(command.ErrOrStderr(), warnings...)
			if err != nil {
				return err
			}
			options.Config, options.OwnConfig, options.Out = cfg, configPath != "", command.OutOrStdout()
			options.Log = telemetry.SetupLog(command.ErrOrStderr(), "error", "text")
			options.Sample = len(paths) == 0
			garden := origin.Origin{Paths: paths, Sample: options.Sample, Stdin: command.InOrStdin(),
				Stderr: command.ErrOrStderr()}
			if options.Garden, err = garden.Load(); err != nil {
				return err
			}
			return Run(term.UntilSignal(), options)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&paths, "garden", nil, "serve the objects at this `PATH`: a file, a folder or -; repeatable")
	flags.Bool("sample", false, "serve the embedded sample garden (the default)")
	flags.StringVar(&configPath, "config", "", "a configuration `FILE`, for its limits and modes")
	flags.StringVar(&overrides.Hardening, "hardening", "", origin.HardeningUsage)
	flags.StringVar(&options.Address, "address", "127.0.0.1", "the address to listen on")
	flags.IntVar(&options.Port, "port", 0, "the port to listen on; 0 picks a free one")
	command.MarkFlagsMutuallyExclusive("garden", "sample")
	return command
}

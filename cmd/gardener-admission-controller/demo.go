package main

import (
	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/demo"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/inspect"
	"example.com/garden-admission/internal/telemetry"
)

func demoCommand() *cobra.Command {
	var (
		paths      []string
		configPath string
		overrides  config.Overrides
		options    demo.Options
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
			printWarnings(command, warnings)
			if err != nil {
				return err
			}
			options.Config, options.OwnConfig, options.Out = cfg, configPath != "", command.OutOrStdout()
			options.Log = telemetry.SetupLog(command.ErrOrStderr(), "error", "text")
			options.Sample = len(paths) == 0
			origin := inspect.Origin{Paths: paths, Sample: options.Sample, Stdin: command.InOrStdin(),
				Stderr: command.ErrOrStderr()}
			if options.Garden, err = origin.Load(); err != nil {
				return err
			}
			return demo.Run(untilSignal(), options)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&paths, "garden", nil, "serve the objects at this `PATH`: a file, a folder or -; repeatable")
	flags.Bool("sample", false, "serve the embedded sample garden (the default)")
	flags.StringVar(&configPath, "config", "", "a configuration `FILE`, for its limits and modes")
	flags.StringVar(&overrides.Hardening, "hardening", "", hardeningUsage)
	flags.StringVar(&options.Address, "address", "127.0.0.1", "the address to listen on")
	flags.IntVar(&options.Port, "port", 0, "the port to listen on; 0 picks a free one")
	command.MarkFlagsMutuallyExclusive("garden", "sample")
	return command
}

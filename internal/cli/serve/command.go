// Package serve is the command that runs the server.
package serve

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/component-base/version/verflag"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/server"
	"example.com/garden-admission/internal/server/shadow"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/internal/telemetry"
)

// Command gives the root command, which runs the server.
func Command() *cobra.Command {
	var (
		configPath string
		overrides  config.Overrides
		options    server.Options
	)
	command := &cobra.Command{
		Use:   "gardener-admission-controller --config=FILE",
		Short: "Serve Gardener's admission and authorization webhooks",
		Long: "Serves Gardener's admission and authorization webhooks for the garden that the configuration names.\n" +
			"To try it without a cluster, run the command demo.",
		SilenceUsage: true, SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flag("version").Value.String() == "true" { // verflag would call the program Kubernetes
				fmt.Fprintln(command.OutOrStdout(), command.Name(), telemetry.Version())
				return nil
			}
			verflag.PrintAndExitIfRequested()
			if configPath == "" {
				return errors.New("--config is required; to try the server without a cluster, run the command demo")
			}
			if command.Flag("shadow").Changed && options.Shadow.Program == "" {
				return errors.New("--shadow is empty; give it the path of Gardener's controller")
			}
			if options.MaxStaleness <= 0 {
				return errors.New("--max-staleness must be above 0")
			}
			cfg, warnings, err := config.Load(configPath, overrides)
			if err != nil {
				term.Warn(command.ErrOrStderr(), warnings...)
				return err
			}
			log := telemetry.SetupLog(command.ErrOrStderr(), cfg.LogLevel, cfg.LogFormat)
			log.Info("Starting", "version", telemetry.Version())
			for _, warning := range warnings {
				telemetry.Warn(log, warning)
			}
			options.Shadow.ConfigPath = configPath
			if err := server.ServeGarden(term.UntilSignal(), cfg, options, log); err != nil {
				log.Error(err, "Cannot serve")
				childsCode, _ := errors.AsType[shadow.Exit](err)
				return term.ExitCode(max(childsCode, 1))
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&configPath, "config", "", "the configuration `FILE` (required)")
	flags.StringVar(&overrides.Hardening, "hardening", "", origin.HardeningUsage)
	flags.StringVar(&overrides.UnknownRequests, "unknown-requests", "",
		"allow or deny: the answer to requests that only a newer Gardener sends")
	flags.DurationVar(&options.ShutdownDelay, "shutdown-delay", 5*time.Second,
		"how long to go on serving after SIGTERM, with /readyz failing")
	flags.DurationVar(&options.MaxStaleness, "max-staleness", cluster.DefaultMaxStaleness,
		"how long a kind that cannot be watched may still lead to credentials")
	flags.StringVar(&options.Shadow.Program, "shadow", "",
		"let Gardener's controller at this `PATH` answer, and compare our answers with its")
	verflag.AddFlags(flags)
	return command
}

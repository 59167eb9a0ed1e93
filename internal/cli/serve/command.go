// Package serve is the command that runs the server.
package serve

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/component-base/version"
	"k8s.io/component-base/version/verflag"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/server"
	"example.com/garden-admission/internal/telemetry"
)

// Command gives the root command, which runs the server.
func Command() *cobra.Command {
	var (
		configPath    string
		overrides     config.Overrides
		shutdownDelay time.Duration
	)
	command := &cobra.Command{
		Use:   "gardener-admission-controller --config=FILE",
		Short: "Serve Gardener's admission and authorization webhooks",
		Long: "Serves Gardener's admission and authorization webhooks for the garden that the configuration names.\n" +
			"To try it without a cluster, run the command demo.",
		SilenceUsage: true, SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flag("version").Value.String() == "true" { // verflag would call the program Kubernetes
				fmt.Fprintln(command.OutOrStdout(), command.Name(), versionName())
				return nil
			}
			verflag.PrintAndExitIfRequested()
			if configPath == "" {
				return errors.New("--config is required; to try the server without a cluster, run the command demo")
			}
			cfg, warnings, err := config.Load(configPath, overrides)
			if err != nil {
				term.Warn(command.ErrOrStderr(), warnings...)
				return err
			}
			log := telemetry.SetupLog(command.ErrOrStderr(), cfg.LogLevel, cfg.LogFormat)
			log.Info("Starting", "version", versionName())
			for _, warning := range warnings {
				telemetry.Warn(log, warning)
			}
			if err := server.ServeGarden(term.UntilSignal(), cfg, shutdownDelay, log); err != nil {
				log.Error(err, "Cannot serve")
				return term.ExitCode(1)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&configPath, "config", "", "the configuration `FILE` (required)")
	flags.StringVar(&overrides.Hardening, "hardening", "", origin.HardeningUsage)
	flags.StringVar(&overrides.UnknownRequests, "unknown-requests", "",
		"allow or deny: the answer to requests that only a newer Gardener sends")
	flags.DurationVar(&shutdownDelay, "shutdown-delay", 5*time.Second,
		"how long to go on serving after SIGTERM, with /readyz failing")
	verflag.AddFlags(flags)
	return command
}

// versionName drops the unfilled placeholder that a build without the Makefile's stamp has.
func versionName() string {
	return strings.TrimSuffix(version.Get().String(), "+$Format:%H$")
}

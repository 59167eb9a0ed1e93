// Package serve has the commands that run the server and the guard.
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

type serving struct {
	configPath string
	overrides  config.Overrides
	server.Options
}

// Command gives the root command, which runs the server.
func Command() *cobra.Command {
	var s serving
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
			switch {
			case s.configPath == "":
				return errors.New("--config is required; to try the server without a cluster, run the command demo")
			case command.Flag("shadow").Changed && s.Shadow.Program == "":
				return errors.New("--shadow is empty; give it the path of Gardener's controller")
			case s.MaxStaleness <= 0:
				return errors.New("--max-staleness must be above 0")
			}
			s.Shadow.ConfigPath = s.configPath
			return s.run(command)
		},
	}
	s.addFlags(command)
	flags := command.Flags()
	flags.StringVar(&s.Shadow.Program, "shadow", "",
		"let Gardener's controller at this `PATH` answer, and compare our answers with its")
	verflag.AddFlags(flags)
	return command
}

func GuardCommand() *cobra.Command {
	var s serving
	command := &cobra.Command{
		Use:   "guard --config=FILE --url=URL --namespace=NAMESPACE",
		Short: "Serve only the write policy, beside another admission controller",
		Long: "Isolates seeds whichever admission controller the garden has. The guard keeps a certificate and a webhook\n" +
			"registration of its own. Its configuration is the server's, without tls.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := config.ValidateAddress(s.Guard.Namespace, s.Guard.URL); err != nil {
				return err
			}
			return s.run(command)
		},
	}
	s.addFlags(command)
	command.Flags().StringVar(&s.Guard.URL, "url", "", "the `URL` at which both API servers reach the guard (required)")
	command.Flags().StringVar(&s.Guard.Namespace, "namespace", "", "the guard's own `NAMESPACE` in the garden (required)")
	for _, name := range []string{"config", "url", "namespace"} {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
	for _, name := range []string{"unknown-requests", "max-staleness"} { // unused, but an entrypoint may pass them
		cobra.CheckErr(command.Flags().MarkHidden(name))
	}
	return command
}

func (s *serving) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.configPath, "config", "", "the configuration `FILE` (required)")
	flags.StringVar(&s.overrides.Hardening, "hardening", "", origin.HardeningUsage)
	flags.StringVar(&s.overrides.UnknownRequests, "unknown-requests", "",
		"allow or deny: the answer to requests that only a newer Gardener sends")
	flags.DurationVar(&s.ShutdownDelay, "shutdown-delay", 5*time.Second,
		"how long to go on serving after SIGTERM, with /readyz failing")
	flags.DurationVar(&s.MaxStaleness, "max-staleness", cluster.DefaultMaxStaleness,
		"how long a kind that cannot be watched may still lead to credentials")
}

func (s *serving) run(command *cobra.Command) error {
	cfg, warnings, err := config.Load(s.configPath, s.overrides)
	if err != nil {
		term.Warn(command.ErrOrStderr(), warnings...)
		return err
	}
	log := telemetry.SetupLog(command.ErrOrStderr(), cfg.LogLevel, cfg.LogFormat)
	log.Info("Starting", "version", telemetry.Version())
	for _, warning := range warnings {
		telemetry.Warn(log, warning)
	}
	if err := server.ServeGarden(term.UntilSignal(), cfg, s.Options, log); err != nil {
		log.Error(err, "Cannot serve")
		childsCode, _ := errors.AsType[shadow.Exit](err)
		return term.ExitCode(max(childsCode, 1))
	}
	return nil
}

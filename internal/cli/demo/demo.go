// Package demo runs the whole server without a cluster, and shows what to ask it.
package demo

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/server"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/internal/words"
)

func Command() *cobra.Command {
	var garden origin.Origin
	var listener config.HTTPSListener
	var withCurl bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Serve a sample garden on loopback, and print requests to try",
		Long: "Runs the whole server on a sample garden, or on your manifests, with a throwaway certificate.\n" +
			"It needs no cluster and no network. Of a configuration it uses all but the listeners and the connection.",
		Example: term.Examples("demo --sample", "demo --garden dump.yaml --hardening=enforce"),
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			garden.Sample, garden.Stdin, garden.Stderr = len(garden.Paths) == 0, command.InOrStdin(), command.ErrOrStderr()
			return run(term.UntilSignal(), &garden, listener, withCurl, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&garden.Paths, "garden", nil,
		"serve the objects at this `PATH`: a file, a folder or -; repeatable")
	flags.Bool("sample", false, "serve the embedded sample garden (the default)")
	flags.StringVar(&garden.ConfigPath, "config", "", "a configuration `FILE`, for its limits and modes")
	flags.StringVar(&garden.Overrides.Hardening, "hardening", "", origin.HardeningUsage)
	flags.StringVar(&listener.BindAddress, "address", "127.0.0.1", "the address to listen on")
	flags.IntVar(&listener.Port, "port", 0, "the port to listen on; 0 picks a free one")
	flags.BoolVar(&withCurl, "curl", false, "print a curl line for every request of the table")
	command.MarkFlagsMutuallyExclusive("garden", "sample")
	return command
}

// tinyLimit lets a request that fits on a line be too large.
var tinyLimit = config.Limit{
	APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"configmaps"},
	Size: resource.NewQuantity(128, resource.DecimalSI),
}

// run serves until ctx ends.
func run(ctx context.Context, garden *origin.Origin, listener config.HTTPSListener, withCurl bool,
	out io.Writer) error {
	log := telemetry.SetupLog(garden.Stderr, "error", "text")
	cfg, err := garden.Config()
	if err != nil {
		return err
	}
	snapshot, err := garden.Load()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "admission-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	pair, err := certs.Issue(time.Now().AddDate(0, 1, 0), "localhost", "127.0.0.1", listener.BindAddress)
	if err != nil {
		return err
	}
	if err := pair.Write(folder); err != nil {
		return err
	}
	files := config.TLS{ServerCertPath: filepath.Join(folder, "tls.crt"), ServerKeyPath: filepath.Join(folder, "tls.key")}
	cfg.Server.Webhooks, listener.TLS = &listener, files
	cfg.Server.HealthProbes, cfg.Server.Metrics, cfg.Server.EnableDebugHandlers = nil, nil, true
	if garden.ConfigPath == "" {
		cfg.Server.ResourceAdmission.Limits = []config.Limit{tinyLimit}
	}
	s := &server.Server{
		Endpoints: endpoints.New(cfg, snapshot.Garden, snapshot, log), Log: log,
		Pending: func() error { return nil },
		Listening: func(address net.Addr) {
			base := "https://" + net.JoinHostPort(listener.BindAddress, fmt.Sprint(address.(*net.TCPAddr).Port))
			fmt.Fprint(out, instructions(base, files.ServerCertPath, garden.Sample && garden.ConfigPath == "", withCurl))
		},
	}
	return s.Run(ctx)
}

// instructions fit on one screen, unless withCurl.
func instructions(base, certificatePath string, asShipped, withCurl bool) string {
	var text strings.Builder
	where := ""
	if !asShipped {
		where = " on the sample garden"
	}
	fmt.Fprintf(&text, "Serving on %s\n\n", base)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "ALLOWED%s\tREFUSED%[1]s\n", where)
	for _, e := range examples {
		fmt.Fprintf(table, "%s\t%s\n", e.allowed.title, e.refused.title)
	}
	table.Flush()
	curl := func(verdict, path string, e example) {
		fmt.Fprintf(&text, "\n# %s%s: %s\ncurl -s --cacert %s -H 'Content-Type: application/json' %s -d %s\n",
			verdict, where, e.title, words.Quote(certificatePath), base+path, words.Quote(e.body))
	}
	for i, e := range examples {
		if withCurl || i == 0 {
			curl("allowed", e.path, e.allowed)
		}
		if withCurl {
			curl("refused", e.path, e.refused)
		}
	}
	fmt.Fprintf(&text, "\nPaste a curl line into another terminal; demo --curl prints one for every request.\n"+
		"The explorer is at %s/debug/resource-dependency-graph, beside /metrics and /readyz.\n"+
		"Ctrl-C stops the server.\n", base)
	return text.String()
}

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
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/server"
	"example.com/garden-admission/internal/source/manifest"
)

// Options say what to serve, and where.
type Options struct {
	Garden *manifest.Snapshot
	// Sample says that Garden is the sample, for which the printed verdicts hold.
	Sample bool
	Config *config.Config
	// OwnConfig says that Config is the user's, so that its limits stay as they are.
	OwnConfig bool
	Address   string
	Port      int
	Out       io.Writer
	Log       logr.Logger
}

// tinyLimit lets a request that fits on a line be too large.
var tinyLimit = config.Limit{
	APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"configmaps"},
	Size: resource.NewQuantity(128, resource.DecimalSI),
}

// Run serves until ctx ends.
func Run(ctx context.Context, options Options) error {
	folder, err := os.MkdirTemp("", "admission-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	pair, err := certs.Issue(time.Now().AddDate(0, 1, 0), "localhost", "127.0.0.1", options.Address)
	if err != nil {
		return err
	}
	if err := pair.Write(folder); err != nil {
		return err
	}
	files := config.TLS{ServerCertPath: filepath.Join(folder, "tls.crt"), ServerKeyPath: filepath.Join(folder, "tls.key")}
	cfg := options.Config
	cfg.Server.Webhooks = &config.HTTPSListener{BindAddress: options.Address, Port: options.Port, TLS: files}
	cfg.Server.HealthProbes, cfg.Server.Metrics, cfg.Server.EnableDebugHandlers = nil, nil, true
	if !options.OwnConfig {
		cfg.Server.ResourceAdmission.Limits = []config.Limit{tinyLimit}
	}
	s := &server.Server{
		Endpoints: endpoints.New(cfg, options.Garden.Garden, options.Garden, options.Log), Pending: func() error {
			return nil
		}, Log: options.Log,
		Listening: func(address net.Addr) {
			base := "https://" + net.JoinHostPort(options.Address, fmt.Sprint(address.(*net.TCPAddr).Port))
			fmt.Fprint(options.Out, instructions(base, files.ServerCertPath, options.Sample && !options.OwnConfig))
		},
	}
	return s.Run(ctx)
}

func instructions(base, certificatePath string, asShipped bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Serving on %s\n", base)
	for _, e := range examples {
		fmt.Fprintf(&text, "\n# %s\n", e.path)
		for _, request := range []struct {
			verdict string
			example
		}{{"allowed", e.allowed}, {"refused", e.refused}} {
			if !asShipped {
				request.verdict += " on the sample garden"
			}
			fmt.Fprintf(&text, "# %s: %s\ncurl -s --cacert %s -H 'Content-Type: application/json' %s -d %s\n",
				request.verdict, request.title, quoted(certificatePath), base+e.path, quoted(request.body))
		}
	}
	fmt.Fprintf(
		&text, "\nPaste a line into another terminal. Also on %s: /debug/resource-dependency-graph, /metrics and "+
			"/readyz.\nCtrl-C stops the server.\n", base)
	return text.String()
}

// quoted makes text one word of a shell command.
func quoted(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

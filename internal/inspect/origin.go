package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/state"
)

// Origin says where the garden and the settings come from. Without Paths or Sample the garden is live.
type Origin struct {
	Paths               []string
	Sample              bool
	Kubeconfig, Context string
	ConfigPath          string
	Overrides           config.Overrides
	Stdin               io.Reader
	// Stderr gets warnings, and progress if it is a terminal.
	Stderr io.Writer
}

// Open loads the garden. A live one stays current until ctx ends.
func (o *Origin) Open(ctx context.Context) (*endpoints.Set, error) {
	cfg, err := o.config()
	if err != nil {
		return nil, err
	}
	if o.manifests() != nil {
		snapshot, err := o.Load()
		if err != nil {
			return nil, err
		}
		return endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard()), nil
	}
	connection, err := o.connect()
	if err != nil {
		return nil, err
	}
	garden, err := cluster.New(connection, logr.Discard())
	if err != nil {
		return nil, err
	}
	go garden.Run(ctx)
	if err := o.await(ctx, garden, connection.Host); err != nil {
		return nil, err
	}
	if !garden.Garden.Complete() {
		o.warn("the garden does not serve every kind that Gardener v1.150 has; those count as empty")
	}
	return endpoints.New(cfg, garden.Garden, garden, logr.Discard()), nil
}

func (o *Origin) warn(text string) { fmt.Fprintln(o.Stderr, "Warning:", Printable(text)) }

func (o *Origin) config() (*config.Config, error) {
	cfg, warnings, err := config.Load(o.ConfigPath, o.Overrides)
	for _, warning := range warnings {
		o.warn(warning)
	}
	return cfg, err
}

// manifests gives nil for a live garden.
func (o *Origin) manifests() manifest.Source {
	switch {
	case o.Sample:
		return sample.Garden()
	case len(o.Paths) == 0:
		return nil
	}
	return func(visit func(manifest.Document) error) error {
		meter, count := newProgress(o.Stderr), 0
		defer meter.clear()
		return manifest.Paths(o.Paths, o.Stdin)(func(document manifest.Document) error {
			count++
			meter.show("Reading %s: %d objects", document.File, count)
			return visit(document)
		})
	}
}

// Load reads the manifests or the sample, and warns of what it assumed or skipped.
func (o *Origin) Load() (*manifest.Snapshot, error) {
	var oddities []string
	snapshot, err := manifest.Load(o.manifests(), funcr.New(func(_, line string) { oddities = append(oddities, line) },
		funcr.Options{LogInfoLevel: new("")}))
	if err != nil {
		return nil, err
	}
	snapshot.Complete = o.Sample
	for _, warning := range append(snapshot.Warnings(), abridge(oddities, 3)...) {
		o.warn(warning)
	}
	if snapshot.Loaded == 0 {
		o.warn("no object of a garden is in " + strings.Join(o.Paths, ", "))
	}
	if snapshot.Skipped > 0 {
		fmt.Fprintf(o.Stderr, "Read %s, and skipped %s of other kinds.\n", counted(snapshot.Loaded, "object"),
			counted(snapshot.Skipped, "document"))
	}
	return snapshot, nil
}

// connect follows kubectl's rules, except that without a kubeconfig it does not try localhost:8080.
func (o *Origin) connect() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = o.Kubeconfig, nil, false
	if _, err := rules.Load(); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	} else if err != nil { // a parser's error may quote a credential
		return nil, fmt.Errorf("%s cannot be read, or is no kubeconfig", strings.Join(rules.GetLoadingPrecedence(), " or "))
	}
	connection, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules,
		&clientcmd.ConfigOverrides{CurrentContext: o.Context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New(
			"no garden is named: give --kubeconfig FILE or --context NAME, or --garden PATH for manifests, or try --sample")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	connection.QPS, connection.Burst, connection.WarningHandler = 50, 100, rest.NoWarnings{}
	return connection, nil
}

// failurePatience lets a retry mend a passing failure. Unlike the server, a command has somebody waiting.
const failurePatience = 2 * time.Second

func (o *Origin) await(ctx context.Context, garden *cluster.Cluster, host string) error {
	meter := newProgress(o.Stderr)
	defer meter.clear()
	for healthy := time.Now(); !garden.Garden.Ready(); {
		pending, failures := sortCauses(garden.Pending())
		if len(failures) == 0 {
			healthy = time.Now()
		} else if time.Since(healthy) > failurePatience {
			return fmt.Errorf("cannot read the garden at %s:\n  %s", host, strings.Join(abridge(failures, 3), "\n  "))
		}
		meter.show("Loading the garden at %s: %d of %d kinds", host, len(state.Kinds)-pending, len(state.Kinds))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func sortCauses(err error) (pending int, failures []string) {
	joined, isJoined := err.(interface{ Unwrap() []error }) // the outermost error holds one cause per kind
	if !isJoined {
		return 0, nil
	}
	for _, cause := range joined.Unwrap() {
		if !errors.Is(cause, cluster.ErrLoading) {
			failures = append(failures, cause.Error())
		}
	}
	return len(joined.Unwrap()), failures
}

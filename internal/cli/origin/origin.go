// Package origin gives a command its garden, its settings and the user who asks, as the flags name them.
package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth-providers that kubectl has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/words"
)

// Origin says where the garden and the settings come from. Without Paths or Sample the garden is live.
type Origin struct {
	Paths               []string
	Sample              bool
	Kubeconfig, Context string
	ConfigPath          string
	Overrides           config.Overrides
	Asker               Asker
	// Exact asks a question as it was typed, whatever is in doubt.
	Exact bool
	Stdin io.Reader
	// Stderr gets warnings, and progress if it is a terminal.
	Stderr io.Writer
	// Observe, if set, sees each document of the manifests or the sample as the garden is loaded.
	Observe func(manifest.Document)

	config *config.Config
}

// OneStdin fails if the garden's paths and the command's others name standard input twice.
func (o *Origin) OneStdin(otherPaths ...string) error {
	paths := slices.Concat(o.Paths, otherPaths)
	if len(slices.DeleteFunc(paths, func(path string) bool { return path != "-" })) > 1 {
		return errors.New("only one flag can read standard input")
	}
	return nil
}

// Open loads the garden, given the other paths that the command reads. A live one stays current until ctx ends.
func (o *Origin) Open(ctx context.Context, otherPaths ...string) (*endpoints.Set, error) {
	if err := o.OneStdin(otherPaths...); err != nil {
		return nil, err
	}
	set, err := o.open(ctx)
	if err != nil {
		return nil, err
	}
	return set, o.Asker.Verify(set)
}

func (o *Origin) open(ctx context.Context) (*endpoints.Set, error) {
	cfg, err := o.Config()
	if err != nil {
		return nil, err
	}
	if !o.IsLive() {
		snapshot, err := o.Load()
		if err != nil {
			return nil, err
		}
		return endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard()), nil
	}
	garden, err := o.Cluster(0)
	if err != nil {
		return nil, err
	}
	garden.SettingsOptional = true
	go garden.Run(ctx)
	if err := o.await(ctx, garden); err != nil {
		return nil, err
	}
	if !garden.Garden.Complete() {
		term.Warn(o.Stderr, "the garden does not serve every kind that Gardener v1.150 has; those count as empty")
	}
	set := endpoints.New(cfg, garden.Garden, garden, logr.Discard())
	set.Running = o.findRunning(ctx, garden)
	if found := cmp.Or(set.Running.Server, set.Running.Guard); found != nil && o.ConfigPath+o.Overrides.Hardening == "" {
		cfg.Settings = found.Settings
	}
	return set, nil
}

// IsLive is false for manifests and for the sample.
func (o *Origin) IsLive() bool { return !o.Sample && len(o.Paths) == 0 }

// Documents is a manifest.Source for a garden that is not live.
func (o *Origin) Documents(visit func(manifest.Document) error) error {
	source, meter, count := manifest.Paths(o.Paths, o.Stdin, nil), term.NewProgress(o.Stderr), 0
	defer meter.Clear()
	if o.Sample {
		source = sample.Garden()
	}
	return source(func(document manifest.Document) error {
		count++
		if meter.Show("Reading %s: %d objects", document.File, count); o.Observe != nil {
			o.Observe(document)
		}
		return visit(document)
	})
}

// Load reads the manifests or the sample, and warns of what it assumed or skipped.
func (o *Origin) Load() (*manifest.Snapshot, error) {
	var oddities []string
	snapshot, err := manifest.Load(o.Documents, funcr.New(func(_, line string) {
		if strings.Contains(line, `"object"=`) { // answers have their own caveats for settings and quarantines
			oddities = append(oddities, line)
		}
	}, funcr.Options{LogInfoLevel: new("")}))
	if err != nil {
		return nil, err
	}
	snapshot.Complete = o.Sample
	term.Warn(o.Stderr, append(snapshot.Warnings(), words.Abridge(oddities, 3)...)...)
	if snapshot.Loaded == 0 {
		term.Warn(o.Stderr, "no object of a garden is in "+strings.Join(o.Paths, ", "))
	}
	if snapshot.Skipped > 0 {
		fmt.Fprintf(o.Stderr, "Read %s, and skipped %s of other kinds.\n", words.Counted(snapshot.Loaded, "object"),
			words.Counted(snapshot.Skipped, "document"))
	}
	return snapshot, nil
}

func (o *Origin) kubeconfig() (*clientcmd.ClientConfigLoadingRules, clientcmd.ClientConfig) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = o.Kubeconfig, nil, false
	return rules, clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules,
		&clientcmd.ConfigOverrides{CurrentContext: o.Context})
}

// Namespace is the one that a live garden's context names, if any.
func (o *Origin) Namespace() string {
	if o.IsLive() {
		_, kubeconfig := o.kubeconfig()
		if namespace, _, err := kubeconfig.Namespace(); err == nil && namespace != manifest.DefaultNamespace {
			return namespace
		}
	}
	return ""
}

// Connect follows kubectl's rules, except that without a kubeconfig it does not try localhost:8080.
func (o *Origin) Connect() (*rest.Config, error) {
	rules, kubeconfig := o.kubeconfig()
	if _, err := rules.Load(); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	} else if err != nil { // a parser's error may quote a credential
		return nil, fmt.Errorf("%s cannot be read, or is no kubeconfig", strings.Join(rules.GetLoadingPrecedence(), " or "))
	}
	connection, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New(
			"no garden is named: give --kubeconfig FILE or --context NAME, or --garden PATH for manifests, or try --sample")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	connection.QPS, connection.Burst, connection.WarningHandler = 200, 400, rest.NoWarnings{}
	return connection, nil
}

// Cluster prepares live reads. With a rate, they come no faster than that, a second.
func (o *Origin) Cluster(rate float32) (*cluster.Cluster, error) {
	connection, err := o.Connect()
	if err != nil {
		return nil, err
	}
	if rate > 0 {
		connection.QPS, connection.Burst = rate, 1
	}
	return cluster.New(connection, logr.Discard())
}

// failurePatience lets a retry mend a passing failure. Unlike the server, a command has somebody waiting.
const failurePatience = 2 * time.Second

func (o *Origin) await(ctx context.Context, garden *cluster.Cluster) error {
	meter := term.NewProgress(o.Stderr)
	defer meter.Clear()
	for healthy := time.Now(); !garden.Garden.Ready(); {
		loading, failures := garden.Progress()
		if len(failures) == 0 {
			healthy = time.Now()
		} else if time.Since(healthy) > failurePatience {
			return fmt.Errorf("cannot read the garden at %s:\n  %s", garden.Host,
				strings.Join(words.Abridge(failures, 3), "\n  "))
		}
		meter.Show("Loading the garden at %s: %s to go", garden.Host, words.Counted(len(loading), "kind"))
		if time.Sleep(20 * time.Millisecond); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

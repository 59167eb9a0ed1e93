// Package cluster feeds the state from a garden's API server, and makes live reads there.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

// DefaultMaxStaleness outlasts a restart of the API servers.
const DefaultMaxStaleness = 5 * time.Minute

// Cluster is a garden behind an API server. It implements state.Live.
type Cluster struct {
	Garden *state.Garden
	Host   string
	// Heartbeat is how long the API server is asked to keep a watch open. A watch that outlasts it by a third
	// without a byte has gone silent. Set it before Run.
	Heartbeat time.Duration
	// MaxStaleness is how long a kind that cannot be watched may still lead to credentials.
	MaxStaleness time.Duration
	// SettingsOptional lets a command go on whose user may not watch the settings ConfigMap.
	SettingsOptional bool

	log logr.Logger
	// reads is rate-limited. watches is not: there is one request per kind at a time.
	reads, watches *rest.RESTClient
	feeds          []*feed
	selectors      selectorSupport
	forbidden      sync.Map // the known resources whose refusal has been logged
	// requiredKinds is closed once every kind that is not optional has been loaded.
	requiredKinds     chan struct{}
	closeRequiredOnce sync.Once
}

// New prepares a connection, without using it yet. The config's rate limit applies to live reads.
func New(config *rest.Config, log logr.Logger) (*Cluster, error) {
	config = rest.CopyConfig(config)
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config.ContentConfig = rest.ContentConfig{
		ContentType: runtime.ContentTypeJSON, NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion(),
	}
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	config.DisableCompression = true // the API server is near, and unpacking would cost more than parsing
	config.Timeout = 0               // it would cut watches short; each call has its own deadline
	if config.BearerTokenFile != "" {
		// Unlike client-go's default, this reads a rotated file again as soon as the old token is refused.
		config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedFileTokenSource(config.BearerTokenFile)))
		config.BearerToken, config.BearerTokenFile = "", ""
	}
	var err error
	c := &Cluster{Garden: state.NewGarden(log), Host: config.Host, Heartbeat: 30 * time.Second,
		MaxStaleness: DefaultMaxStaleness, log: log, requiredKinds: make(chan struct{})}
	c.Garden.StaleKinds = c.staleKinds
	config.RateLimiter = fair.NewLimiter(config)
	if c.reads, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fmt.Errorf("connecting to the garden: %w", err)
	}
	// Over HTTP/2 every object of a list wakes a second goroutine, which costs as much as parsing it.
	config.QPS, config.RateLimiter, config.NextProtos = -1, nil, []string{"http/1.1"}
	config.DisableCompression = false // each request chooses
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return headerKeeper{next} })
	if c.watches, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fmt.Errorf("connecting to the garden: %w", err)
	}
	c.Garden.AwaitSettings()
	for _, kind := range append(slices.Clone(state.Kinds), state.SettingsKind) {
		c.feeds = append(c.feeds, newFeed(c, kind))
	}
	return c, nil
}

// Run keeps the Garden current until ctx ends. It retries every failure.
func (c *Cluster) Run(ctx context.Context) {
	running.Store(c, nil)
	defer running.Delete(c)
	var group sync.WaitGroup
	for _, f := range c.feeds {
		group.Go(func() { f.run(ctx) })
	}
	group.Go(func() { c.learnServerVersion(ctx) })
	group.Go(func() { c.followGardenerVersion(ctx) })
	group.Wait()
}

func (c *Cluster) staleKinds() (kinds []string) {
	for _, f := range c.feeds {
		if f.health.staleness() > c.MaxStaleness {
			kinds = append(kinds, f.kind.Kind)
		}
	}
	return kinds
}

func (c *Cluster) readSettingsOnce(ctx context.Context) {
	switch object, err := c.Get(ctx, gardener.ConfigMaps, gardener.SettingsConfigMap, state.Whole); {
	case err == nil:
		c.Garden.Replace(state.SettingsKind, []state.Trimmed{state.SettingsKind.Trim(object)})
	case errors.Is(err, state.ErrNotFound):
		c.Garden.Replace(state.SettingsKind, nil)
	default:
		c.Garden.LeaveOutSettings(err)
	}
}

func (c *Cluster) hasRequiredKinds() bool {
	return !slices.ContainsFunc(state.Kinds, func(kind *state.Kind) bool { return !kind.Optional && !c.Garden.Seen(kind) })
}

func (c *Cluster) noteLoaded() {
	if c.hasRequiredKinds() {
		c.closeRequiredOnce.Do(func() { close(c.requiredKinds) })
	}
}

// Progress names the kinds that have not arrived: those that are loading, and those that have failed, with the cause.
func (c *Cluster) Progress() (loading, failures []string) {
	for _, f := range c.feeds {
		name := f.kind.String() + words.OrElse(f.kind.Only.String(), " ", "")
		if failure := f.health.lastFailure(); failure != nil && !c.Garden.Seen(f.kind) {
			failures = append(failures, name+": "+failure.Error())
		} else if !c.Garden.Seen(f.kind) {
			loading = append(loading, name+": still loading")
		}
	}
	return loading, failures
}

// Pending is nil once the Garden is ready. Until then it gives the Progress.
func (c *Cluster) Pending() error {
	if loading, failures := c.Progress(); loading != nil || failures != nil {
		return errors.New(strings.Join(append(failures, loading...), "\n"))
	}
	return nil
}

// request starts a GET below a resource. It refuses names that are no path segments.
func request(client *rest.RESTClient, resource *gardener.Resource, namespace string) (*rest.Request, error) {
	for _, segment := range []string{resource.Group, resource.Version, resource.Plural} {
		if len(rest.IsValidPathSegmentName(segment)) > 0 || resource.Version == "" || resource.Plural == "" {
			return nil, fmt.Errorf("%q in version %q is no resource", resource, resource.Version)
		}
	}
	root := "/apis/" + resource.Group
	if resource.Group == "" {
		root = "/api"
	}
	return client.Get().AbsPath(root, resource.Version).
		NamespaceIfScoped(namespace, resource.Namespaced && namespace != "").Resource(resource.Plural), nil
}

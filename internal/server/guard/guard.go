// Package guard lets the server run beside another admission controller: it keeps a certificate and a webhook
// registration of its own, in the garden. Replicas share both, and need no leader.
package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/telemetry"
)

var registered = telemetry.Metrics.NewGaugeVec(prometheus.GaugeOpts{
	Name: telemetry.Prefix + "guard_registered",
	Help: "1 if the guard last found its certificate and its registration in order, or put them so; else 0.",
}, nil) // a vector has no series in the server

// Both objects are first made by server-side apply, for which a role can limit create to one name.
var applying = metav1.ApplyOptions{FieldManager: endpoints.GuardName, Force: true}

type Options struct {
	// URL is how the API servers reach it, and Namespace is its own in the garden.
	URL, Namespace string
}

// Guard keeps the Secret and the registration.
type Guard struct {
	Options
	// Pause is the time between two looks at both. Overlap is how long a change of certificates, or another version's
	// registration, is left to settle. Set them before Run.
	Pause, Overlap time.Duration

	set           *endpoints.Set
	log           logr.Logger
	host          string
	core          coreclient.CoreV1Interface
	registrations registrationclient.ValidatingWebhookConfigurationInterface

	served  atomic.Pointer[tls.Certificate]
	failure atomic.Pointer[error]

	// These belong to Run.
	keys keys
	// trustedSince is since when the registration has had the certificates of keys.
	trustedSince time.Time
	// precedence decides between two versions' registrations; yieldingSince is since when another has had it.
	precedence, yieldingSince time.Time
}

func New(options Options, connection *rest.Config, set *endpoints.Set, log logr.Logger) (*Guard, error) {
	connection = rest.CopyConfig(connection)
	connection.Timeout = 10 * time.Second
	address, urlErr := url.Parse(options.URL)
	core, coreErr := coreclient.NewForConfig(connection)
	registrations, err := registrationclient.NewForConfig(connection)
	if err := errors.Join(urlErr, coreErr, err); err != nil {
		return nil, err
	}
	return &Guard{Options: options, Pause: 2 * time.Second, Overlap: time.Minute, set: set, log: log,
		host: address.Hostname(), core: core, registrations: registrations.ValidatingWebhookConfigurations(),
		precedence: time.Now()}, nil
}

// Pending is nil once there is a certificate to serve. Until then it gives the cause.
func (g *Guard) Pending() error {
	if g.served.Load() != nil {
		return nil
	}
	if failure := g.failure.Load(); failure != nil {
		return *failure
	}
	return errors.New("the certificate is still loading")
}

func (g *Guard) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return g.served.Load(), g.Pending()
}

// Run keeps both objects in order until ctx ends, and then leaves them: clients must not get past a guard that is down.
func (g *Guard) Run(ctx context.Context) {
	var readySince, lookedAt time.Time
	quarantined := g.set.Garden.Quarantined()
	for ticks := time.Tick(g.Pause / 40); ctx.Err() == nil; <-ticks {
		if readySince.IsZero() && g.set.Garden.Ready() && g.Pending() == nil {
			readySince = time.Now()
		}
		if now := g.set.Garden.Quarantined(); time.Since(lookedAt) >= g.Pause || !slices.Equal(now, quarantined) {
			lookedAt, quarantined = time.Now(), now
			// A Service needs a moment to notice its first ready pod.
			g.look(ctx, !readySince.IsZero() && time.Since(readySince) > g.Pause)
		}
	}
}

func (g *Guard) look(ctx context.Context, canAnswer bool) {
	err := g.keepCertificate(ctx)
	if err != nil {
		err = fmt.Errorf("keeping the Secret %s/%s: %w", g.Namespace, endpoints.GuardName, err)
	}
	if canAnswer { // with the last certificates if need be
		if failure := g.keepRegistration(ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("keeping the registration %s: %w", endpoints.GuardName, failure))
		}
	}
	registered.WithLabelValues().Set(map[bool]float64{true: 1}[canAnswer && err == nil])
	if err == nil || ctx.Err() != nil {
		g.failure.Store(nil)
	} else if earlier := g.failure.Swap(&err); earlier == nil || (*earlier).Error() != err.Error() {
		g.log.Error(err, "The guard cannot keep its objects in order; retrying")
	}
}

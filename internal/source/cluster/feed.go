package cluster

import (
	"context"
	"math"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/garden-admission/internal/state"
)

// retries start quickly and stay frequent: kube-apiserver may be waiting for us.
var retries = wait.Backoff{
	Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 4 * time.Second,
}

const (
	missingKindPause = 15 * time.Second
	// maxRetryAfter keeps a mistaken header from freezing the graph. The API server's own are at most 32 s.
	maxRetryAfter = time.Minute
)

// feed keeps one kind current. Unlike client-go's reflector it obeys Retry-After, notices a silent watch, and goes on
// with a list from the page that failed.
type feed struct {
	cluster *Cluster
	kind    *state.Kind
	health  health

	// version is the resourceVersion that the Garden has reached. The next list must not be older.
	version string
	// resumable says that a watch can go on from version without a list.
	resumable bool
	listing   listing
	// retryAfter is the Retry-After header of the last answer.
	retryAfter time.Duration
}

func newFeed(c *Cluster, kind *state.Kind) *feed {
	const anyVersion = "0"
	log := c.log.WithValues("kind", kind.Kind)
	return &feed{cluster: c, kind: kind, health: health{log: log, since: time.Now()}, version: anyVersion}
}

func (f *feed) run(ctx context.Context) {
	ctx = logr.NewContext(ctx, f.health.log.V(1)) // health logs each failure once; the client would log every attempt
	for backoff := retries; ctx.Err() == nil; {
		started, settled := time.Now(), f.cluster.hasRequiredKinds()
		err := f.listAndWatch(ctx)
		if time.Since(started) > time.Minute {
			backoff = retries
		}
		suggested, _ := apierrors.SuggestsClientDelay(err)
		pause := backoff.Step() + min(max(f.retryAfter, time.Duration(suggested)*time.Second), maxRetryAfter)
		var wake <-chan struct{}
		switch notFound := apierrors.IsNotFound(err); {
		case ctx.Err() != nil:
		case f.kind == state.SettingsKind && f.cluster.SettingsOptional && apierrors.IsForbidden(err):
			f.cluster.readSettingsOnce(ctx)
			return
		case notFound && !settled && f.kind.Optional && !f.cluster.Garden.Seen(f.kind):
			// Until gardener-apiserver is registered, all its kinds answer 404. That does not make them missing.
			wake = f.cluster.requiredKinds
		case notFound && f.cluster.Garden.MarkMissing(f.kind):
			f.health.missing()
			pause = max(pause, min(missingKindPause, f.cluster.Heartbeat/2))
		default:
			f.health.failed(err, listed)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(pause):
		}
	}
}

// listAndWatch returns when something has gone wrong. The error is nil if that is routine, as when a watch has expired.
func (f *feed) listAndWatch(ctx context.Context) error {
	if !f.resumable {
		if err := f.list(ctx); err != nil {
			return err
		}
	}
	for {
		if renew, err := f.watch(ctx); !renew {
			// A server that is restarting or overloaded has lost nothing, and a list would add to its load.
			f.resumable = utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err)
			return err
		}
	}
}

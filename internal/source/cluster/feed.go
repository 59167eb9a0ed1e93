package cluster

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"example.com/garden-admission/internal/state"
)

// retries start quickly and stay frequent: kube-apiserver may be waiting for us.
var retries = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt,
	Cap: 4 * time.Second}

const missingKindPause = 15 * time.Second

// feed is the store of one kind's reflector.
type feed struct {
	cluster *Cluster
	kind    *state.Kind
	log     logr.Logger
	health  health
}

func newFeed(c *Cluster, kind *state.Kind) *feed {
	log := c.log.WithValues("kind", kind.Kind)
	return &feed{cluster: c, kind: kind, log: log, health: health{log: log, since: time.Now()}}
}

// item carries a trimmed object through the reflector.
type item struct {
	metav1.TypeMeta
	trimmed state.Trimmed
}

func (i *item) DeepCopyObject() runtime.Object { return new(*i) }

func (i *item) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.trimmed.Namespace, Name: i.trimmed.Name,
		ResourceVersion: i.trimmed.ResourceVersion}
}

func (f *feed) run(ctx context.Context) {
	quiet := f.log.V(1) // health logs each failure once; the reflector would log every attempt
	ctx = logr.NewContext(ctx, quiet)
	reflector := cache.NewReflectorWithOptions(&listWatch{f, ctx}, &item{}, f, cache.ReflectorOptions{
		Name: f.kind.Plural, Logger: &quiet, Backoff: new(retries),
	})
	for backoff := retries; ctx.Err() == nil; {
		started, settled := time.Now(), f.cluster.hasRequiredKinds()
		err := reflector.ListAndWatchWithContext(ctx)
		if time.Since(started) > time.Minute {
			backoff = retries
		}
		pause := backoff.Step()
		var wake <-chan struct{}
		switch notFound := apierrors.IsNotFound(err); {
		case ctx.Err() != nil:
		case notFound && !settled && f.kind.Optional && !f.cluster.Garden.Seen(f.kind):
			// Until gardener-apiserver is registered, all its kinds answer 404. That does not make them missing.
			wake = f.cluster.requiredKinds
		case notFound && f.cluster.Garden.MarkMissing(f.kind):
			f.health.missing()
			pause = max(pause, min(missingKindPause, f.cluster.Heartbeat/2))
		default:
			f.health.failed(cmp.Or(errors.Unwrap(err), err), listed)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(pause):
		}
	}
}

func (f *feed) Add(object any) error {
	f.cluster.Garden.Apply(f.kind, object.(*item).trimmed)
	return nil
}

func (f *feed) Update(object any) error { return f.Add(object) }

func (f *feed) Delete(object any) error {
	f.cluster.Garden.Delete(f.kind, object.(*item).trimmed.Key)
	return nil
}

func (f *feed) Replace(objects []any, _ string) error {
	trimmed := make([]state.Trimmed, len(objects))
	for i, object := range objects {
		trimmed[i] = object.(*item).trimmed
	}
	f.cluster.Garden.Replace(f.kind, trimmed)
	f.health.note(listed)
	f.cluster.noteLoaded()
	return nil
}

func (f *feed) Resync() error { return nil }

package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/garden-admission/internal/decode"
)

// trialLifetime is for the watch after a broken one. If it ends on time, watches work, even with no event to show it.
const trialLifetime = 2 * time.Second

var (
	errExpired = errors.New("the watch has expired")
	errNoEvent = errors.New("the watch delivers something that is no event")
)

// watch applies events until the watch ends, and says whether the next can begin at once, where this one stopped.
func (f *feed) watch(ctx context.Context) (renew bool, err error) {
	started, from, lifetime := time.Now(), f.version, f.cluster.Heartbeat
	if f.health.needs(heard) {
		lifetime = min(lifetime, trialLifetime)
	}
	answer, err := f.open(ctx, lifetime+f.cluster.Heartbeat/3, map[string]string{
		"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": f.version,
		"timeoutSeconds": strconv.Itoa(int(lifetime.Seconds())),
	})
	if err != nil {
		if ctx.Err() == nil { // stopping is no failure
			f.health.failed(err, connected)
		}
		return false, err
	}
	defer answer.close()
	f.health.note(connected)
	for {
		event, err := answer.Next()
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case errors.Is(err, io.EOF):
			f.health.note(heard)
		case err != nil:
			f.health.failed(err, heard)
		}
		if err != nil {
			// One that ends at once with nothing new would otherwise be renewed in a tight loop.
			return f.version != from || time.Since(started) >= time.Second, nil
		}
		switch err := f.apply(event); {
		case errors.Is(err, errExpired):
			return false, nil
		case err != nil:
			f.health.failed(err, heard)
			return false, err
		}
		f.health.note(heard)
	}
}

func (f *feed) apply(data []byte) error {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object decode.Raw      `json:"object"`
	}
	if err := decode.Into(data, &event); err != nil {
		return err
	}
	if event.Type == watch.Error {
		var status metav1.Status
		if err := decode.Into(event.Object, &status); err != nil {
			return err
		}
		if status.Code == http.StatusGone {
			return errExpired
		}
		return apierrors.FromObject(&status)
	}
	object := f.kind.Trim(event.Object)
	switch {
	case object.ResourceVersion == "": // the next watch would begin at the present, and miss deletions
		return errNoEvent
	case event.Type == watch.Added || event.Type == watch.Modified:
		f.cluster.Garden.Apply(f.kind, object)
	case event.Type == watch.Deleted:
		f.cluster.Garden.Delete(f.kind, object.Key)
	case event.Type != watch.Bookmark:
		return errNoEvent
	}
	f.version = object.ResourceVersion
	return nil
}

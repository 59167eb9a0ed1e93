package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/state"
)

// listWatch lists and watches a kind for its reflector, and trims each object as it arrives.
type listWatch struct {
	*feed
	ctx context.Context // the reflector gives a list no context that ends
}

// IsWatchListSemanticsUnSupported keeps the reflector from asking for a list as a watch:
// a plain list is read as a stream too, and every API server has it.
func (*listWatch) IsWatchListSemanticsUnSupported() bool { return true }

type itemList struct {
	metav1.TypeMeta
	metav1.ListMeta
	Items []*item
}

func (l *itemList) DeepCopyObject() runtime.Object { return new(*l) }

// List asks for everything at once, whatever the reflector's page size: pages would bypass the API server's cache.
func (lw *listWatch) List(options metav1.ListOptions) (runtime.Object, error) {
	// An API server may think for up to its request timeout before the first byte.
	body, err := lw.open(3*lw.cluster.Heartbeat, map[string]string{"resourceVersion": options.ResourceVersion})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	list := &itemList{}
	rest, err := decode.NewStream(body).List(func(object []byte) error {
		list.Items = append(list.Items, &item{trimmed: lw.kind.Trim(object)})
		return nil
	})
	var head struct {
		Metadata state.Meta `json:"metadata"`
	}
	if err == nil {
		err = decode.Into(rest, &head)
	}
	if err == nil && head.Metadata.ResourceVersion == "" {
		err = errors.New("the answer is no list") // and must not pass for an empty one
	}
	if err != nil {
		return nil, fmt.Errorf("reading the list: %w", err)
	}
	list.ResourceVersion = head.Metadata.ResourceVersion
	return list, nil
}

// trialLifetime is for the watch after a broken one: by ending on time it proves itself, even if nothing happens.
const trialLifetime = 2 * time.Second

func (lw *listWatch) Watch(options metav1.ListOptions) (watch.Interface, error) {
	lifetime := lw.cluster.Heartbeat
	if lw.health.needs(heard) {
		lifetime = min(lifetime, trialLifetime)
	}
	body, err := lw.open(lifetime+lw.cluster.Heartbeat/3, map[string]string{
		"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": options.ResourceVersion,
		"timeoutSeconds": strconv.Itoa(int(lifetime.Seconds())),
	})
	if err != nil {
		if lw.ctx.Err() == nil { // stopping is no failure
			lw.health.failed(err, connected)
		}
		return nil, err
	}
	lw.health.note(connected)
	events := &eventDecoder{feed: lw.feed, body: body, stream: decode.NewStream(body)}
	return watch.NewStreamWatcherWithLogger(lw.log.V(1), events, apierrors.NewClientErrorReporter(500, "GET",
		"ClientWatchDecoding")), nil
}

func (lw *listWatch) open(patience time.Duration, parameters map[string]string) (*watchedBody, error) {
	get, err := request(lw.cluster.watches, lw.kind.Resource, "")
	if err != nil {
		return nil, err
	}
	for name, value := range parameters {
		if value != "" {
			get.Param(name, value)
		}
	}
	body := &watchedBody{patience: patience}
	body.ctx, body.cancel = context.WithCancelCause(lw.ctx)
	body.alarm = time.AfterFunc(patience, func() {
		// What has swallowed this connection has likely swallowed the idle ones, and each would cost another wait.
		utilnet.CloseIdleConnectionsFor(lw.cluster.watches.Client.Transport)
		body.cancel(errSilent)
	})
	// The client's own retries would hide a failure from the log, the probe and the metric.
	if body.source, err = get.MaxRetries(0).Stream(body.ctx); err != nil {
		err = body.explain(err)
		body.alarm.Stop()
		body.cancel(nil)
		return nil, err
	}
	return body, nil
}

var errSilent = errors.New("the API server has gone silent")

// watchedBody is a response that is given up when no byte comes for too long.
type watchedBody struct {
	source   io.ReadCloser
	patience time.Duration
	alarm    *time.Timer
	ctx      context.Context
	cancel   context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.alarm.Reset(b.patience)
	n, err := b.source.Read(p)
	return n, b.explain(err)
}

func (b *watchedBody) explain(err error) error {
	if err != nil && b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return err
}

func (b *watchedBody) Close() error {
	b.alarm.Stop()
	b.cancel(nil)
	return b.source.Close()
}

type eventDecoder struct {
	*feed
	body   *watchedBody
	stream *decode.Stream
	// ended is set by an error event, after which a clean end is no sign of health.
	ended bool
}

func (d *eventDecoder) Close() { _ = d.body.Close() }

// Decode ends a watch that was cut with io.EOF too, so that the reflector resumes it instead of listing again.
func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	if d.ended {
		return "", nil, io.EOF
	}
	data, err := d.stream.Next()
	switch {
	case errors.Is(err, io.EOF):
		d.health.note(heard)
		return "", nil, io.EOF
	case errors.Is(err, context.Canceled):
		return "", nil, io.EOF
	case err != nil:
		d.health.failed(err, heard)
		return "", nil, io.EOF
	}
	kind, object, err := d.parse(data)
	if err != nil {
		d.health.failed(err, heard)
	}
	return kind, object, err
}

func (d *eventDecoder) parse(data []byte) (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object decode.Raw      `json:"object"`
	}
	if err := decode.Into(data, &event); err != nil {
		return "", nil, err
	}
	if d.ended = event.Type == watch.Error; d.ended {
		status := &metav1.Status{}
		if err := decode.Into(event.Object, status); err != nil {
			return "", nil, err
		}
		if status.Code == http.StatusGone {
			d.health.failed(nil, listed)
		} else {
			d.health.failed(apierrors.FromObject(status), heard)
		}
		return event.Type, status, nil
	}
	trimmed := d.kind.Trim(event.Object)
	if trimmed.ResourceVersion == "" { // the next watch would begin at the present, and miss deletions
		return "", nil, errors.New("the watch delivers something that is no event")
	}
	d.health.note(heard)
	return event.Type, &item{trimmed: trimmed}, nil
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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

func (lw *listWatch) Watch(options metav1.ListOptions) (watch.Interface, error) {
	heartbeat := lw.cluster.Heartbeat
	body, err := lw.open(heartbeat+heartbeat/3, map[string]string{
		"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": options.ResourceVersion,
		"timeoutSeconds": strconv.Itoa(int(heartbeat.Seconds())),
	})
	if err != nil {
		lw.health.failed(err)
		return nil, err
	}
	lw.health.connected()
	events := &eventDecoder{lw.feed, body, decode.NewStream(body)}
	return watch.NewStreamWatcherWithLogger(lw.log.V(1), events, apierrors.NewClientErrorReporter(500, "GET", "ClientWatchDecoding")), nil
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
	body.alarm = time.AfterFunc(patience, func() { body.cancel(errSilent) })
	if body.source, err = get.Stream(body.ctx); err != nil {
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
}

func (d *eventDecoder) Close() { _ = d.body.Close() }

// Decode ends a broken watch with io.EOF too, so that the reflector resumes it instead of listing again.
func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	data, err := d.stream.Next()
	switch {
	case errors.Is(err, io.EOF):
		d.health.heard()
		return "", nil, io.EOF
	case errors.Is(err, context.Canceled):
		return "", nil, io.EOF
	case err != nil:
		d.health.failed(err)
		return "", nil, io.EOF
	}
	var event struct {
		Type   watch.EventType `json:"type"`
		Object decode.Raw      `json:"object"`
	}
	if err := decode.Into(data, &event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		if err := decode.Into(event.Object, status); err != nil {
			return "", nil, err
		}
		d.health.failed(apierrors.FromObject(status))
		return event.Type, status, nil
	}
	d.health.heard()
	return event.Type, &item{trimmed: d.kind.Trim(event.Object)}, nil
}

package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"example.com/garden-admission/internal/decode"
)

var errSilent = errors.New("the API server has gone silent")

// stream reads a list or a watch in either encoding, and gives JSON.
type stream interface {
	List(each func(item []byte) error) (rest []byte, err error)
	Next() (event []byte, err error)
}

// answer is the response to a list or a watch. It is given up when no byte comes for too long.
type answer struct {
	stream
	header   http.Header
	body     io.ReadCloser
	patience time.Duration
	alarm    *time.Timer
	ctx      context.Context
	cancel   context.CancelCauseFunc
}

// open asks for protobuf, which the API server has ready for its other clients, and takes JSON where it has none.
func (f *feed) open(ctx context.Context, patience time.Duration, parameters map[string]string) (*answer, error) {
	projection, err := f.kind.Projection()
	if err != nil {
		return nil, err
	}
	get, err := request(f.cluster.watches, f.kind.Resource, f.kind.Only.Namespace)
	if err != nil {
		return nil, err
	}
	if name := f.kind.Only.Name; name != "" {
		get.Param("fieldSelector", "metadata.name="+name)
	}
	for name, value := range parameters {
		get.Param(name, value)
	}
	get.SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	if parameters["limit"] == "" { // compression costs both sides more than parsing, and pays only on a slow link
		get.SetHeader("Accept-Encoding", "identity")
	}
	a := &answer{patience: patience, body: http.NoBody}
	a.ctx, a.cancel = context.WithCancelCause(context.WithValue(ctx, headerKey{}, &a.header))
	a.alarm = time.AfterFunc(patience, func() {
		// If this connection drops packets, the idle ones probably do too, and each would cost another wait.
		utilnet.CloseIdleConnectionsFor(f.cluster.watches.Client.Transport)
		a.cancel(errSilent)
	})
	// The client's own retries would hide a failure from the log, the probe and the metric.
	body, err := get.MaxRetries(0).Stream(a.ctx)
	f.retryAfter = retryAfter(a.header)
	if err != nil {
		defer a.close()
		return nil, a.explain(err)
	}
	if a.body = body; strings.HasPrefix(a.header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		a.stream = projection.NewStream(a)
	} else {
		a.stream = decode.NewStream(a)
	}
	return a, nil
}

func (a *answer) Read(p []byte) (int, error) {
	a.alarm.Reset(a.patience)
	n, err := a.body.Read(p)
	return n, a.explain(err)
}

func (a *answer) explain(err error) error {
	if err != nil && a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	return err
}

// drain reads the few bytes that follow a list, without which its connection could not serve the next request.
func (a *answer) drain() { _, _ = io.CopyN(io.Discard, a, 1<<10) }

func (a *answer) close() {
	a.alarm.Stop()
	a.cancel(nil)
	_ = a.body.Close()
}

// retryAfter reads a number of seconds or a date. It is 0 without either.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}

type headerKey struct{}

// headerKeeper stores a response's header where the request's context says, because client-go gives only the body.
type headerKeeper struct{ next http.RoundTripper }

func (k headerKeeper) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := k.next.RoundTrip(request)
	if header, wanted := request.Context().Value(headerKey{}).(*http.Header); wanted && err == nil {
		*header = response.Header
	}
	return response, err
}

// WrappedRoundTripper lets CloseIdleConnectionsFor reach the transport.
func (k headerKeeper) WrappedRoundTripper() http.RoundTripper { return k.next }

// Package shadow lets Gardener's own controller answer, and compares our answer with its. Nothing on the way of its
// answers waits for our rules.
package shadow

import (
	"bytes"
	"crypto/tls"
	"hash/maphash"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/protocol"
	"example.com/garden-admission/internal/telemetry"
)

// What comparisons may hold at once. Past it, a request is passed on without one.
const (
	mostComparisons = 512
	mostWaiting     = 128
	mostBytes       = 32 << 20
	largestRequest  = 7 << 20
	// largestUnsized is for a request without a Content-Length, which no API server sends.
	largestUnsized = 256 << 10
	largestAnswer  = 256 << 10
)

// Options say what to run as the child.
type Options struct {
	// Program is Gardener's controller, and ConfigPath the file that our own configuration came from.
	Program, ConfigPath string
}

// Shadow is the handler of the webhooks' listener in shadow mode.
type Shadow struct {
	options Options
	set     *endpoints.Set
	log     logr.Logger
	limited *telemetry.Log
	child   *child
	tally   *tally

	transport    http.RoundTripper
	proxy        http.Handler
	instrumented *http.ServeMux
	known        map[string]parser

	comparisons, bytes *semaphore.Weighted
	// waiting counts the mismatches that are being asked again.
	waiting atomic.Int32
	// pauses come before each further asking of a request whose answers differ.
	pauses []time.Duration
	// allowedBefore holds hashes of questions that both sides allowed by a path. A new one takes an old one's place.
	allowedBefore [1 << 16]atomic.Uint64
	seed          maphash.Seed
	// lacks says, by path, whether the child has been found to answer 404 there.
	lacks sync.Map
}

// New prepares shadow mode. Call Start before it serves.
func New(options Options, set *endpoints.Set, log logr.Logger) *Shadow {
	s := &Shadow{
		options: options, set: set, log: log, limited: telemetry.NewLog(log), tally: newTally(set.Config),
		comparisons: semaphore.NewWeighted(mostComparisons),
		bytes:       semaphore.NewWeighted(mostBytes),
		pauses:      []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second}, seed: maphash.MakeSeed(),
		// The child serves our own certificate, which need not name loopback. The port is its for as long as it lives.
		transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // see above
			MaxIdleConnsPerHost: 128, IdleConnTimeout: 30 * time.Second, DisableCompression: true},
	}
	s.known, set.InShadowMode = s.parsers(), true
	s.proxy = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "https", s.child.webhooks
			r.Out.Header["Idempotency-Key"] = nil // never sent; lets the transport retry where an idle connection closed
		},
		Transport: s.transport, BufferPool: &buffers{}, ErrorLog: stdlog.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				s.limited.Info("child", "Gardener's controller did not answer", func() []any {
					return []any{"path", r.URL.Path, "error", err.Error()}
				})
			}
			w.WriteHeader(http.StatusBadGateway)
		},
	}
	server := webhook.NewServer(webhook.Options{})
	for path := range s.known {
		server.Register(path, http.HandlerFunc(s.serve))
	}
	s.instrumented = server.WebhookMux()
	s.instrumented.HandleFunc("/", s.serve)
	return s
}

// Start starts the child.
func (s *Shadow) Start() (err error) {
	if s.child, err = startChild(s.options.Program, s.options.ConfigPath, s.set.Config.Server.Webhooks.TLS); err == nil {
		s.log.Info("Shadow mode: Gardener's controller answers", "gardenerVersion", s.child.version,
			"pid", s.child.process.Pid)
	}
	return err
}

// Exited is closed when the child has ended.
func (s *Shadow) Exited() <-chan struct{} { return s.child.exited }

// Stop logs the summary, which would else be lost, and ends the child. Its error is an Exit.
func (s *Shadow) Stop() error {
	select {
	case <-s.child.exited:
		telemetry.Warn(s.log, "Gardener's controller has ended, so we end too", "exitCode", s.child.code)
	default:
	}
	s.log.Info("Shadow summary", "summary", s.Summary())
	return s.child.stop()
}

// Healthy gives the cause if the child's /healthz fails.
func (s *Shadow) Healthy() error { return s.child.probe("/healthz") }

// Ready gives the cause if the child's /readyz fails.
func (s *Shadow) Ready() error { return s.child.probe("/readyz") }

// Handler passes every request on, with controller-runtime's webhook metrics for the paths that we know.
func (s *Shadow) Handler() *http.ServeMux { return s.instrumented }

// exchange is a request, and the child's answer once there is one.
type exchange struct {
	path, uri string
	body      []byte
	status    int
	answer    []byte
	answered  chan struct{}
}

func (s *Shadow) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		s.proxy.ServeHTTP(w, r)
		return
	}
	if own := s.ownHandler(r); own != nil {
		own.ServeHTTP(w, r)
		return
	}
	x := &exchange{path: r.URL.Path, uri: r.URL.RequestURI(), answered: make(chan struct{})}
	defer close(x.answered)
	if why := s.begin(x, r); why != "" {
		s.tally.skip(s.label(x.path), why)
		s.proxy.ServeHTTP(w, r)
		return
	}
	s.proxy.ServeHTTP(&recorder{w, x}, r)
}

// begin starts the comparison at once, since an allowed request changes what the rules read. Or it says why not.
func (s *Shadow) begin(x *exchange, r *http.Request) (skipped string) {
	size := r.ContentLength
	if size < 0 {
		size = largestUnsized
	}
	switch {
	case r.Header.Get("Content-Type") != "application/json":
		return notAReview
	case size >= largestRequest:
		return tooLarge
	case !s.comparisons.TryAcquire(1):
		return busy
	case !s.bytes.TryAcquire(size):
		s.comparisons.Release(1)
		return busy
	}
	release := func() {
		s.bytes.Release(size)
		s.comparisons.Release(1)
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if read, err := body.ReadFrom(io.LimitReader(r.Body, size+1)); err != nil || read > size {
		release()
		r.Body = io.NopCloser(io.MultiReader(body, r.Body))
		if err != nil {
			return noAnswer
		}
		return tooLarge
	}
	x.body = body.Bytes()
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(x.body)), int64(len(x.body)), nil
	go func() {
		defer release()
		s.compare(x)
	}()
	return ""
}

// again asks the child once more. Webhooks have no side effects, and nobody gets this answer.
func (s *Shadow) again(first *exchange) *exchange {
	x := &exchange{}
	client := http.Client{Transport: s.transport, Timeout: protocol.BodyTimeout}
	response, err := client.Post("https://"+s.child.webhooks+first.uri, "application/json", bytes.NewReader(first.body))
	if err == nil {
		defer response.Body.Close()
		x.status = response.StatusCode
		x.answer, _ = io.ReadAll(io.LimitReader(response.Body, largestAnswer)) // what is cut short will not decode
	}
	return x
}

// recorder keeps a copy of the answer that it writes.
type recorder struct {
	http.ResponseWriter
	*exchange
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(part []byte) (int, error) {
	r.answer = append(r.answer, part[:min(len(part), largestAnswer-len(r.answer))]...)
	return r.ResponseWriter.Write(part)
}

// buffers spares the proxy 32 KiB of garbage a request.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, found := b.pool.Get().(*[4 << 10]byte); found {
		return buffer[:]
	}
	return make([]byte, 4<<10)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[4 << 10]byte)(buffer)) }

package faults_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

// proxy stands between the server and kube-apiserver, to which it speaks with Gardener's role.
type proxy struct {
	*httptest.Server
	kubeconfig, tokenFile string
	forward               http.Handler

	mu          sync.Mutex
	injections  []*injection
	requests    []*exchange
	connections []*connection
}

type (
	matcher func(*http.Request) bool
	// A fault answers a request in its own way; forward would pass it on.
	fault     func(w http.ResponseWriter, r *http.Request, forward http.Handler)
	injection struct {
		matches matcher
		fault   fault
	}
)

// exchange is a request, and the means to disturb its answer.
type exchange struct {
	*http.Request
	cut   context.CancelFunc
	muted atomic.Bool
}

func newProxy(t *testing.T, upstream *rest.Config) *proxy {
	target, err := url.Parse(upstream.Host)
	rig.Must(t, err)
	transport, err := rest.TransportFor(upstream)
	rig.Must(t, err)
	quiet := log.New(io.Discard, "", 0)
	p := &proxy{forward: &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
	}}
	p.Server = httptest.NewUnstartedServer(p)
	p.Listener, p.EnableHTTP2, p.Config.ErrorLog = trackingListener{p.Listener, p}, true, quiet
	p.Config.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, c.(*tls.Conn).NetConn())
	}
	p.StartTLS()
	t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})

	folder := t.TempDir()
	p.kubeconfig, p.tokenFile = filepath.Join(folder, "kubeconfig"), filepath.Join(folder, "token")
	writeFile(t, p.tokenFile, "first-token")
	writeFile(t, filepath.Join(folder, "ca.crt"),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw})))
	writeFile(t, p.kubeconfig, kubeconfig(fmt.Sprintf("server: %q, certificate-authority: ca.crt", p.URL),
		"tokenFile: token"))
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	e := &exchange{Request: r.Clone(context.WithoutCancel(ctx)), cut: cancel}
	p.mu.Lock()
	p.requests = append(p.requests, e)
	injections := slices.Clone(p.injections)
	p.mu.Unlock()

	w = mutableWriter{w, &e.muted}
	for _, i := range slices.Backward(injections) {
		if i.matches(r) {
			i.fault(w, r.WithContext(ctx), p.forward)
			return
		}
	}
	p.forward.ServeHTTP(w, r.WithContext(ctx))
	if e.muted.Load() {
		<-ctx.Done()
	}
}

// inject applies a fault to the requests that match, and cuts those that are under way. The latest injection wins.
func (p *proxy) inject(matches matcher, f fault) (lift func()) {
	defer p.cut(matches)
	return p.injectFromNowOn(matches, f)
}

// injectFromNowOn leaves the requests that are under way alone.
func (p *proxy) injectFromNowOn(matches matcher, f fault) (lift func()) {
	i := &injection{matches, f}
	p.mu.Lock()
	p.injections = append(p.injections, i)
	p.mu.Unlock()
	return func() {
		p.mu.Lock()
		p.injections = slices.DeleteFunc(p.injections, func(other *injection) bool { return other == i })
		p.mu.Unlock()
		p.cut(matches)
	}
}

func (p *proxy) seen(matches matcher) []*exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(e *exchange) bool { return !matches(e.Request) })
}

func (p *proxy) count(matches matcher) int { return len(p.seen(matches)) }

// awaitMore waits until the server has made n more such requests.
func (p *proxy) awaitMore(t *testing.T, n int, matches matcher) {
	t.Helper()
	before := p.count(matches)
	rig.Eventually(t, "the server asks again", func() bool { return p.count(matches) >= before+n })
}

func (p *proxy) cut(matches matcher) {
	for _, e := range p.seen(matches) {
		e.cut()
	}
}

// mute lets the answers that are under way stay open, and deliver nothing more.
func (p *proxy) mute(matches matcher) {
	for _, e := range p.seen(matches) {
		e.muted.Store(true)
	}
}

// dropPackets does to the open connections what a firewall does once it has forgotten them.
func (p *proxy) dropPackets() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.connections {
		c.dropping.Store(true)
	}
}

type mutableWriter struct {
	http.ResponseWriter
	muted *atomic.Bool
}

func (w mutableWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w mutableWriter) Write(data []byte) (int, error) {
	if w.muted.Load() {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

type trackingListener struct {
	net.Listener
	proxy *proxy
}

func (l trackingListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: accepted}
	l.proxy.mu.Lock()
	defer l.proxy.mu.Unlock()
	l.proxy.connections = append(l.proxy.connections, c)
	return c, nil
}

type connection struct {
	net.Conn
	dropping atomic.Bool
}

type connectionKey struct{}

func onDroppedConnection(r *http.Request) bool {
	return r.Context().Value(connectionKey{}).(*connection).dropping.Load()
}

func (c *connection) Write(data []byte) (int, error) {
	if c.dropping.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func everything(*http.Request) bool { return true }

func watches(r *http.Request) bool { return r.URL.Query().Has("watch") }

// lists matches those that feed the cache.
func lists(r *http.Request) bool { return !watches(r) && r.URL.Query().Has("resourceVersion") }

// liveReads leaves out what the server reads of its own accord.
func liveReads(r *http.Request) bool {
	return !watches(r) && !lists(r) && !versionRequests(r) && !readsOf(gardener.InfoConfigMap)(r) && !settingsReads(r)
}

func about(resource *gardener.Resource) matcher {
	return func(r *http.Request) bool { return strings.Contains(r.URL.Path+"/", "/"+resource.Plural+"/") }
}

func both(one, other matcher) matcher {
	return func(r *http.Request) bool { return one(r) && other(r) }
}

func answer(status int, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func status(code int, message string) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"message":%q}`, code, message)
}

func refuse(code int, message string) fault { return answer(code, status(code, message)) }

var unavailable = refuse(http.StatusServiceUnavailable, "gardener-apiserver is down")

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

func abort(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// notServed gets kube-apiserver's own 404 for an API, by asking it for a version that does not exist.
func notServed(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	r = r.Clone(r.Context())
	r.URL.Path = strings.Replace(r.URL.Path, "/v1", "/v0", 1)
	forward.ServeHTTP(w, r)
}

// once applies a fault to the first request alone.
func once(f fault) fault {
	var used atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if used.Swap(true) {
			forward.ServeHTTP(w, r)
		} else {
			f(w, r, forward)
		}
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	rig.Must(t, os.WriteFile(path, []byte(content), 0o600))
}

// Package server runs the endpoints: listeners, probes and lifecycle.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/explorer"
	"example.com/garden-admission/internal/protocol"
	"example.com/garden-admission/internal/server/guard"
	"example.com/garden-admission/internal/server/shadow"
)

const (
	headerTimeout = 10 * time.Second
	pingAfter     = 2 * time.Second
	// idleTimeout outlasts kube-apiserver's, so that we never close a connection that it is about to use.
	idleTimeout = 5 * time.Minute
	// gracePeriod is what requests in flight get after the shutdown delay.
	gracePeriod = 20 * time.Second
)

// Server serves a set of endpoints as its configuration says.
type Server struct {
	Endpoints *endpoints.Set
	// Pending says why the garden is not ready, and is nil once it is.
	Pending func() error
	// ShutdownDelay is how long requests are still taken after readiness has been withdrawn.
	ShutdownDelay time.Duration
	// Listening, if set, learns the webhooks' address.
	Listening func(net.Addr)
	// Shadow, if set, runs Gardener's controller, which then answers. Probes and exit follow it.
	Shadow *shadow.Shadow
	// Guard, if set, brings the certificate, and only the write policy is served.
	Guard *guard.Guard
	Log   logr.Logger

	draining atomic.Bool
}

type certificateSource interface {
	Run(context.Context)
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

type listener struct {
	net.Listener
	server *http.Server
}

// Run serves until ctx ends, and then drains.
func (s *Server) Run(ctx context.Context) (err error) {
	var certificate certificateSource = s.Guard
	if files := s.Endpoints.Config.Server.Webhooks.TLS; s.Guard == nil {
		if certificate, err = certs.Load(files.ServerCertPath, files.ServerKeyPath, s.Log); err != nil {
			return err
		}
	}
	listeners, err := s.listen(certificate)
	failures := make(chan error, len(listeners))
	for _, l := range listeners {
		defer l.Close()
		defer l.server.Close()
	}
	if err != nil {
		return err
	}
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	go certificate.Run(watching)

	var childExited <-chan struct{}
	if s.Shadow != nil {
		if err := s.Shadow.Start(); err != nil {
			return err
		}
		childExited = s.Shadow.Exited()
		defer func() { err = cmp.Or(err, s.Shadow.Stop()) }()
	}
	for _, l := range listeners {
		go func() { failures <- l.serve() }()
	}
	if s.Listening != nil {
		s.Listening(listeners[0].Addr())
	}
	select {
	case err := <-failures:
		return err
	case <-childExited:
	case <-ctx.Done():
		s.drain(listeners[0].server)
	}
	return nil
}

// listen opens the webhooks' listener first. Even with an error it gives those that it opened.
func (s *Server) listen(certificate certificateSource) (listeners []listener, err error) {
	cfg := s.Endpoints.Config
	open := func(name string, address config.Listener, handler http.Handler) *http.Server {
		server := &http.Server{
			Handler: handler, ReadHeaderTimeout: headerTimeout, ReadTimeout: protocol.BodyTimeout,
			WriteTimeout: 2 * protocol.BodyTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10,
		}
		l, failure := net.Listen("tcp", net.JoinHostPort(address.BindAddress, strconv.Itoa(address.Port)))
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("server.%s: %w", name, failure))
			return server
		}
		s.Log.Info("Listening", "listener", name, "address", l.Addr().String())
		listeners = append(listeners, listener{l, server})
		return server
	}
	// The 2020 layout has only the one listener.
	webhooks := s.webhooks()
	beside := func(name string, address *config.Listener) *http.ServeMux {
		if address == nil {
			return webhooks
		}
		mux := http.NewServeMux()
		open(name, *address, mux)
		return mux
	}
	https := open("webhooks", config.Listener{BindAddress: cfg.Server.Webhooks.BindAddress,
		Port: cfg.Server.Webhooks.Port}, s.closingWhileDraining(webhooks))
	https.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.GetCertificate}
	https.HTTP2 = &http.HTTP2Config{
		// The streams' windows add up to less than the connection's, so bodies that wait for room cannot starve the others.
		MaxConcurrentStreams: 60, MaxReceiveBufferPerStream: 64 << 10, MaxReceiveBufferPerConnection: 4<<20 - 1,
		// HTTP/2 has no timeout for headers, but a caller that is stuck in the middle of them cannot answer a ping.
		SendPingTimeout: pingAfter, PingTimeout: headerTimeout - pingAfter,
	}

	probes, metrics := beside("healthProbes", cfg.Server.HealthProbes), beside("metrics", cfg.Server.Metrics)
	// A restart would not bring the garden back, so liveness does not depend on it.
	healthy, ready := pass, s.Pending
	if s.Shadow != nil {
		healthy, ready = s.Shadow.Healthy, func() error { return errors.Join(s.Shadow.Ready(), s.Pending()) }
		s.Shadow.HandleSummary(metrics)
	} else if s.Guard != nil {
		ready = func() error { return errors.Join(s.Guard.Pending(), s.Pending()) }
	}
	handleProbe(probes, "/healthz", check{"informer-sync", healthy}, check{"ping", pass})
	handleProbe(probes, "/readyz", check{"informer-sync", ready}, check{"webhook-server", s.accepting})
	handleMetrics(metrics, cfg.Debugging)
	return listeners, err
}

func (s *Server) webhooks() *http.ServeMux {
	if s.Shadow != nil {
		return s.Shadow.Handler()
	} else if s.Guard != nil {
		return s.Endpoints.PolicyHandler()
	}
	if cfg := s.Endpoints.Config.Server; cfg.EnableDebugHandlers {
		return s.Endpoints.Handler(explorer.Pages(s.Endpoints, cfg.Webhooks.BindAddress))
	}
	return s.Endpoints.Handler(nil)
}

func (l listener) serve() error {
	if l.server.TLSConfig != nil {
		return l.server.ServeTLS(l, "", "")
	}
	return l.server.Serve(l)
}

func (s *Server) accepting() error {
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	return nil
}

// closingWhileDraining moves clients to other replicas between two requests, when closing cannot cost one.
func (s *Server) closingWhileDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) drain(webhooks *http.Server) {
	s.draining.Store(true)
	s.Log.Info("Shutting down", "delay", s.ShutdownDelay)
	time.Sleep(s.ShutdownDelay)
	ctx, cancel := context.WithTimeout(context.Background(), gracePeriod)
	defer cancel()
	if err := webhooks.Shutdown(ctx); err != nil {
		s.Log.Error(err, "Requests in flight were cut off")
	}
}

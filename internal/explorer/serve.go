// Package explorer shows the authorizers' graphs as web pages, which are rendered on the server and run no script.
package explorer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.com/garden-admission/internal/endpoints"
)

// Pages gives the page of each graph, by path, for a listener that is bound to that host.
func Pages(set *endpoints.Set, boundTo string) map[string]http.Handler {
	pages, slots := map[string]http.Handler{}, make(chan struct{}, mostAtOnce)
	for _, page := range graphPages {
		pages[page.Path] = guardHost(boundTo, handler{page, set.Unrecorded(), slots})
	}
	return pages
}

// Serve serves the pages over plain HTTP on address, a host and a port, until ctx ends. It prints their URL.
func Serve(ctx context.Context, set *endpoints.Set, address string, out io.Writer) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	bound := listener.Addr().(*net.TCPAddr)
	mux := http.NewServeMux()
	for path, page := range Pages(set, bound.IP.String()) {
		mux.Handle(path, page)
	}
	mux.Handle("/{$}", guardHost(bound.IP.String(), http.RedirectHandler(seedPath, http.StatusFound)))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute,
		IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { server.Close() })()

	fmt.Fprintf(out, "Serving on http://%s%s\n", bound, seedPath)
	if !bound.IP.IsLoopback() {
		fmt.Fprintln(out, "There is no login: whoever can reach this address sees the names of the garden's objects.")
	}
	fmt.Fprintln(out, "Ctrl-C stops the explorer.")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guardHost keeps a web site from reading pages on loopback by pointing a name of its own there.
// Any port passes, since tunnels change it.
func guardHost(boundTo string, next http.Handler) http.Handler {
	if !isLoopback(boundTo) {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "This page is served on loopback, so the Host header must be localhost or a loopback address.",
				http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

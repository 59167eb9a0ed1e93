package installer_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
)

// extensionServer stands in for the pods of gardener-apiserver. The virtual kube-apiserver tunnels every connection
// to a Service through its socket, so that its own checks decide whether the APIServices are available.
type extensionServer struct {
	egressFile string
	server     *http.Server

	mu           sync.Mutex
	certificate  func() (*tls.Certificate, error)
	dialed       []string
	rewritten    []string
	refuseWrites bool
}

func startExtensionServer(folder string) (*extensionServer, error) {
	socket := filepath.Join(folder, "cluster.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	e := &extensionServer{egressFile: filepath.Join(folder, "egress.yaml")}
	e.server = &http.Server{Handler: e.routes(), ErrorLog: log.New(io.Discard, "", 0), TLSConfig: &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			e.mu.Lock()
			defer e.mu.Unlock()
			return e.certificate()
		},
	}}
	go e.server.ServeTLS(tunnels{listener, e}, "", "") //nolint:errcheck // It ends with close.
	return e, os.WriteFile(e.egressFile, fmt.Appendf(nil, `
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}`, socket), 0o600)
}

func (e *extensionServer) close() { e.server.Close() }

func (e *extensionServer) with(use func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	use()
}

// routes serve two resources with one object each, and announce a third in two versions.
func (e *extensionServer) routes() http.Handler {
	const api = "core.gardener.cloud/v1beta1"
	const item = `{"apiVersion": "` + api + `", "kind": "Stored", "metadata": {"namespace": "project", "name": "one"}}`
	reply := func(w http.ResponseWriter, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, format, args...)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/{group}/{version}", func(w http.ResponseWriter, r *http.Request) {
		resources := `{"name": "controllerdeployments"}`
		if r.PathValue("version") != "v1" {
			resources += `, {"name": "internalsecrets"}, {"name": "shootstates"}`
		}
		reply(w, `{"kind": "APIResourceList", "groupVersion": "%s/%s", "resources": [%s]}`, r.PathValue("group"),
			r.PathValue("version"), resources)
	})
	mux.HandleFunc("GET /apis/"+api+"/{resource}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, `{"apiVersion": %q, "kind": "StoredList", "items": [%s]}`, api, item)
	})
	mux.HandleFunc("PATCH /apis/"+api+"/namespaces/project/{resource}/one", func(w http.ResponseWriter, r *http.Request) {
		e.with(func() {
			if e.refuseWrites {
				http.Error(w, "a webhook says no", http.StatusForbidden)
				return
			}
			e.rewritten = append(e.rewritten, r.PathValue("resource"))
			reply(w, item)
		})
	})
	return mux
}

// tunnels accepts connections once they have passed an HTTP CONNECT.
type tunnels struct {
	net.Listener
	server *extensionServer
}

func (t tunnels) Accept() (net.Conn, error) {
	for {
		connection, err := t.Listener.Accept()
		if err != nil {
			return nil, err
		}
		request, err := http.ReadRequest(bufio.NewReader(connection))
		if err == nil {
			t.server.with(func() { t.server.dialed = append(t.server.dialed, request.Host) })
			_, err = io.WriteString(connection, "HTTP/1.1 200 OK\r\n\r\n")
		}
		if err == nil {
			return connection, nil
		}
		connection.Close()
	}
}

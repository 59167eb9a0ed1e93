package shadow

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/protocol"
	"example.com/garden-admission/internal/telemetry"
)

const (
	loopback = "127.0.0.1"
	// probeTimeout is a little less than the kubelet's, which then learns the cause.
	probeTimeout = 4 * time.Second
	// stopTimeout outlasts the 5 s that Gardener's controller gives itself.
	stopTimeout = 10 * time.Second
)

// Exit is the error of a child that ended with another exit code than 0.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("Gardener's controller exited with %d", int(e)) }

// child is Gardener's controller, as a process that listens on loopback only.
type child struct {
	webhooks, probes string // host:port
	version          string
	process          *os.Process
	exited           chan struct{}
	code             int
}

func startChild(options Options, files config.TLS) (*child, error) {
	c := &child{version: versionOf(options.Program), exited: make(chan struct{})}
	configuration, err := c.configure(options.ConfigPath, files)
	if err != nil {
		return nil, fmt.Errorf("configuring Gardener's controller: %w", err)
	}
	command := exec.Command(options.Program, "--config=/dev/fd/0") // the pod may have no writable folder
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(configuration), os.Stdout, os.Stderr
	command.SysProcAttr = endingWithParent()
	started := make(chan error)
	go c.run(command, started)
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting Gardener's controller, which --shadow names: %w", err)
	}
	return c, nil
}

func (c *child) run(command *exec.Cmd, started chan<- error) {
	runtime.LockOSThread() // to Linux, the parent whose death ends the child is this thread
	err := command.Start()
	c.process = command.Process
	if started <- err; err != nil {
		return
	}
	_ = command.Wait() // ProcessState has the exit code
	c.code = command.ProcessState.ExitCode()
	if status, is := command.ProcessState.Sys().(syscall.WaitStatus); is && status.Signaled() {
		c.code = 128 + int(status.Signal())
	}
	close(c.exited)
}

// stop ends the child, unless it has ended.
func (c *child) stop() error {
	_ = c.process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(stopTimeout, func() { _ = c.process.Kill() }).Stop()
	if <-c.exited; c.code != 0 {
		return Exit(c.code)
	}
	return nil
}

func versionOf(program string) string {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, "--version")
	command.SysProcAttr, command.WaitDelay = endingWithParent(), time.Second
	output, err := command.Output()
	if words := strings.Fields(string(output)); err == nil && len(words) > 0 {
		return telemetry.Clip(words[len(words)-1], 100)
	}
	return "unknown"
}

// configure gives our configuration file with other listeners. Keys that only a newer Gardener knows stay in it.
func (c *child) configure(path string, files config.TLS) ([]byte, error) {
	tree := map[string]any{}
	data, err := os.ReadFile(path)
	if err := cmp.Or(err, yaml.Unmarshal(data, &tree)); err != nil || tree == nil {
		return nil, cmp.Or(err, errors.New(path+" starts with an empty document"))
	}
	server := section(tree, "server")
	delete(server, "https")
	addresses := map[string]*string{"webhooks": &c.webhooks, "healthProbes": &c.probes, "metrics": new(string)}
	for name, address := range addresses {
		free, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return nil, err
		}
		defer free.Close() // only once all are chosen, so that they differ
		*address, section(server, name)["port"] = free.Addr().String(), free.Addr().(*net.TCPAddr).Port
	}
	for _, value := range server {
		if listener, is := value.(map[string]any); is && listener["port"] != nil {
			listener["bindAddress"] = loopback
		}
	}
	serving := section(section(server, "webhooks"), "tls")
	serving["serverCertDir"] = cmp.Or(files.ServerCertDir, filepath.Dir(files.ServerCertPath))
	serving["serverCertPath"], serving["serverKeyPath"] = files.ServerCertPath, files.ServerKeyPath
	return json.Marshal(tree)
}

func section(parent map[string]any, key string) map[string]any {
	found, is := parent[key].(map[string]any)
	if !is {
		found = map[string]any{}
		parent[key] = found
	}
	return found
}

var transport = &http.Transport{
	// The child serves our own certificate, which need not name loopback. The port is its for as long as it lives.
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // see above
	// Connecting goes on after the request is cancelled, so without these a hung child would cost a socket a request.
	DialContext: (&net.Dialer{Timeout: decisionTimeout}).DialContext, TLSHandshakeTimeout: decisionTimeout,
	MaxIdleConnsPerHost: 128, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
}

// reply is the child's HTTP response. With an error, its status is 502.
type reply struct {
	status int
	header http.Header
	body   []byte
	err    error
}

// ask sends a caller's request to the child's webhooks, with the given body.
func (c *child) ask(ctx context.Context, r *http.Request, body io.Reader) reply {
	header := r.Header.Clone()
	header["Idempotency-Key"] = nil // never sent; lets the transport retry where an idle connection closed
	return call(ctx, protocol.BodyTimeout, r.Method, "https://"+c.webhooks+r.URL.RequestURI(), header, body)
}

func call(ctx context.Context, timeout time.Duration, method, url string, header http.Header, body io.Reader) reply {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return reply{status: http.StatusBadGateway, err: err}
	}
	request.Header = header
	response, err := transport.RoundTrip(request)
	if err != nil {
		return reply{status: http.StatusBadGateway, err: err}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{status: http.StatusBadGateway, err: err}
	}
	return reply{response.StatusCode, response.Header, answer, nil}
}

// probe asks /healthz or /readyz.
func (c *child) probe(path string) error {
	reply := call(context.Background(), probeTimeout, http.MethodGet, "http://"+c.probes+path, http.Header{}, nil)
	switch {
	case reply.err != nil:
		return fmt.Errorf("no answer from Gardener's controller: %w", reply.err)
	case reply.status != http.StatusOK:
		return fmt.Errorf("status %d from Gardener's controller: %.1000s", reply.status, bytes.TrimSpace(reply.body))
	}
	return nil
}

package shadow

import (
	"bytes"
	"cmp"
	"context"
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

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode"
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

func startChild(program, configPath string, files config.TLS) (*child, error) {
	c := &child{version: versionOf(program), exited: make(chan struct{})}
	configuration, err := c.configure(configPath, files)
	if err != nil {
		return nil, fmt.Errorf("configuring Gardener's controller: %w", err)
	}
	// The pod may have no writable folder, so the configuration goes through a pipe.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	go func() {
		defer writer.Close()
		_, _ = writer.Write(configuration) // a child that does not read it says so itself
	}()
	command := exec.Command(program, "--config=/dev/fd/3")
	command.ExtraFiles, command.Stdout, command.Stderr = []*os.File{reader}, os.Stdout, os.Stderr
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
	_ = command.Wait() // the state tells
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
	tree, err := readTree(path)
	if err != nil {
		return nil, err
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
	tls := section(section(server, "webhooks"), "tls")
	tls["serverCertDir"] = cmp.Or(files.ServerCertDir, filepath.Dir(files.ServerCertPath))
	tls["serverCertPath"], tls["serverKeyPath"] = files.ServerCertPath, files.ServerKeyPath
	return json.Marshal(tree)
}

func readTree(path string) (tree map[string]any, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line, document := range decode.Documents(bytes.NewReader(data)) {
		text, readErr := io.ReadAll(document)
		converted, _, err := decode.DocumentToJSON(text, line)
		decoder := json.NewDecoder(bytes.NewReader(converted))
		decoder.UseNumber()
		if err := cmp.Or(readErr, err, decoder.Decode(&tree)); err != nil || tree != nil {
			return tree, err
		}
	}
	return nil, errors.New(path + " is empty")
}

func section(parent map[string]any, key string) map[string]any {
	found, is := parent[key].(map[string]any)
	if !is {
		found = map[string]any{}
		parent[key] = found
	}
	return found
}

var probeClient = &http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

// probe asks /healthz or /readyz.
func (c *child) probe(path string) error {
	response, err := probeClient.Get("http://" + c.probes + path)
	if err != nil {
		return fmt.Errorf("no answer from Gardener's controller: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // the status is the failure
		return fmt.Errorf("%s from Gardener's controller: %s", response.Status, bytes.TrimSpace(cause))
	}
	return nil
}

package rig

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/config"
)

// Server is the binary, started as Gardener starts it. Change its fields between NewServer and Start.
type Server struct {
	Caller
	// Config is written as the configuration file. Section finds its way in it.
	Config map[string]any
	Args   []string
	// Program, if set, is started instead of the binary.
	Program string
	// Env is added to the environment, as KEY=VALUE.
	Env []string
	// CertDir holds Certificate, which Caller trusts.
	CertDir               string
	Certificate           certs.Pair
	ProbesURL, MetricsURL string
	Process               *os.Process

	folder string
	exited chan struct{}
	code   int
}

// NewServer prepares a server on free loopback ports.
func NewServer(t testing.TB, kubeconfig string) *Server {
	t.Helper()
	s := &Server{folder: t.TempDir()}
	s.CertDir = filepath.Join(s.folder, "certs")
	var err error
	s.Certificate, err = certs.Issue(time.Now().Add(24*time.Hour), "localhost", "127.0.0.1")
	Must(t, err)
	Must(t, s.Certificate.Write(s.CertDir))
	listener := func(scheme string, url *string) map[string]any {
		port := FreePort(t)
		*url = fmt.Sprintf("%s://127.0.0.1:%d", scheme, port)
		return map[string]any{"bindAddress": "127.0.0.1", "port": port}
	}
	s.Config = map[string]any{
		"apiVersion": config.APIVersion, "kind": config.Kind,
		"gardenClientConnection": map[string]any{"kubeconfig": kubeconfig, "qps": 100, "burst": 130},
		"server": map[string]any{
			"webhooks": listener("https", &s.URL), "healthProbes": listener("http", &s.ProbesURL),
			"metrics": listener("http", &s.MetricsURL),
		},
	}
	s.Section("server", "webhooks", "tls")["serverCertDir"] = s.CertDir
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.Certificate.Certificate)
	s.Client = &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots},
		MaxIdleConnsPerHost: 32}}
	return s
}

// Section gives a mapping of Config, and adds it if need be.
func (s *Server) Section(path ...string) map[string]any {
	section := s.Config
	for _, key := range path {
		if section[key] == nil {
			section[key] = map[string]any{}
		}
		section = section[key].(map[string]any)
	}
	return section
}

// Start starts the process, which ends with the test. It may be called again after Wait.
func (s *Server) Start(t testing.TB) *Server {
	t.Helper()
	text, err := json.Marshal(s.Config)
	Must(t, err)
	path := filepath.Join(s.folder, "config.yaml")
	Must(t, os.WriteFile(path, text, 0o600))
	log, err := os.OpenFile(filepath.Join(s.folder, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(t, err)
	defer log.Close()
	if s.Program == "" {
		s.Program = Binary(t)
	}
	command := exec.Command(s.Program, append([]string{"--config=" + path}, s.Args...)...)
	command.Env, command.Stdout, command.Stderr = slices.Concat(os.Environ(), []string{"KUBECONFIG="}, s.Env), log, log
	Must(t, command.Start())
	exited := make(chan struct{})
	s.Process, s.exited = command.Process, exited
	go func() {
		_ = command.Wait() // the exit code tells
		s.code = command.ProcessState.ExitCode()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have exited
		<-exited
		if log := s.Log(t); t.Failed() || strings.Contains(log, "DATA RACE") {
			t.Errorf("the server's log ends:\n%s", log[max(0, len(log)-6000):])
		}
	})
	return s
}

// WaitReady waits until /readyz passes.
func (s *Server) WaitReady(t testing.TB) *Server {
	t.Helper()
	Eventually(t, "the server is ready", func() bool {
		select {
		case <-s.exited:
			t.Fatalf("the server exited with %d", s.code)
		default:
		}
		status, _ := s.Get(s.ProbesURL + "/readyz")
		return status == http.StatusOK
	})
	return s
}

// Wait gives the exit code.
func (s *Server) Wait(t testing.TB) int {
	t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		t.Fatal("the server does not exit")
	}
	return s.code
}

// Log gives all that the server has written.
func (s *Server) Log(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.folder, "log"))
	Must(t, err)
	return string(text)
}

// Get gives status 0 and the error's text if there is no answer.
func (s *Server) Get(url string) (status int, body string) {
	response, err := s.Client.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

// Metric sums the series of a metric that have all the labels, each written as key="value".
func (s *Server) Metric(t testing.TB, name string, labels ...string) (sum float64, found bool) {
	t.Helper()
	_, page := s.Get(s.MetricsURL + "/metrics")
	for line := range strings.Lines(page) {
		if !strings.HasPrefix(line, name+"{") && !strings.HasPrefix(line, name+" ") ||
			slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
		Must(t, err)
		sum, found = sum+value, true
	}
	return sum, found
}

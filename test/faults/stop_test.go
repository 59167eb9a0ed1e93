package faults_test

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"example.com/garden-admission/test/internal/rig"
)

func (s *scene) signal(signal os.Signal) {
	s.t.Helper()
	rig.Must(s.t, s.Process.Signal(signal))
}

func (s *scene) exitsWith(want int) {
	s.t.Helper()
	if code := s.Wait(s.t); code != want {
		s.t.Errorf("the exit code is %d, want %d", code, want)
	}
}

func TestItServesOnDuringTheShutdownDelay(t *testing.T) {
	s := newScene(t)
	s.Args = []string{"--shutdown-delay=1h"}
	s.run().signal(syscall.SIGTERM)
	s.awaitLog("Shutting down")
	if code, body := s.Get(s.ProbesURL + "/readyz"); code != http.StatusInternalServerError ||
		!strings.Contains(body, "[-]webhook-server failed: shutting down") {
		t.Errorf("/readyz answers %d %s", code, body)
	}
	if !s.passes("/healthz") {
		t.Error("/healthz fails")
	}
	s.put(shoot("new", "$away"))
	s.becomes(true, readsCloud("$away"))
	response, err := s.clientOf(1).Post(s.URL+rig.SeedAuthorizer, "application/json", bytes.NewReader(s.allowedAccess()))
	rig.Must(t, err)
	defer response.Body.Close()
	if !response.Close {
		t.Error("the caller is not sent on to another replica")
	}

	s.signal(syscall.SIGINT)
	s.exitsWith(1)
}

func TestEitherSignalStopsItCleanly(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newScene(t).run()
			s.signal(signal)
			s.exitsWith(0)
			if _, last, _ := strings.Cut(s.Log(t), "Shutting down"); !strings.Contains(last, `"delay":"5s"`) ||
				strings.Contains(last, `"level":"error"`) {
				t.Error("want the default delay, and no error")
			}
		})
	}
}

func TestStoppingWhileAWatchOpensIsNoError(t *testing.T) {
	s := newScene(t)
	s.Args = []string{"--shutdown-delay=0"}
	s.proxy.inject(shootWatches, hang)
	s.run()
	rig.Eventually(t, "the watch is asked for", func() bool { return s.proxy.count(shootWatches) > 0 })
	s.signal(syscall.SIGTERM)
	s.exitsWith(0)
	if s.logged(`"level":"error"`) > 0 {
		t.Error("an error is logged")
	}
}

func TestItStopsBeforeItIsReady(t *testing.T) {
	s := newScene(t)
	s.Args = []string{"--shutdown-delay=0"}
	s.proxy.inject(everything, hang)
	s.runUnready()
	s.signal(syscall.SIGTERM)
	s.exitsWith(0)
}

func TestRequestsInFlightGetToFinishButNotForever(t *testing.T) {
	s := newScene(t)
	s.Args = []string{"--shutdown-delay=0"}
	s.run()
	body := marshal(t, s.deletion(projectNamespace("absent"))) // its live read shows that the request's context lives on
	finishing := s.dial().sendHeaders(namespaceDeletion, len(body))
	s.dial().sendHeaders(namespaceDeletion, len(body))
	s.awaitInFlight(namespaceDeletion, 2)
	s.signal(syscall.SIGTERM)
	rig.Eventually(t, "the listener is closed", func() bool {
		connection, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "https://"))
		return err != nil || connection.Close() != nil
	})
	if v := finishing.send(body).verdict(); !v.allowed {
		t.Errorf("got %+v", v)
	}
	s.exitsWith(0)
	s.awaitLog("cut off")
}

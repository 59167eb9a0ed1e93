// Package shadow lets Gardener's own controller answer, and compares our answer with its. Its answers never wait for
// our rules.
package shadow

import (
	"fmt"
	"hash/maphash"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/protocol"
	"example.com/garden-admission/internal/telemetry"
)

const (
	// SummaryMessage is that of the log line whose field "summary" is a Summary.
	SummaryMessage = "Shadow summary"
	// SummaryPeriod is how often it is logged, so that a crash loses little.
	SummaryPeriod = 5 * time.Minute
)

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

	// room is the memory that comparisons may hold.
	room *semaphore.Weighted
	// waiting counts the mismatches that are being asked again, and pauses come before each such attempt.
	waiting atomic.Int32
	pauses  []time.Duration
	// unanswered is the summary's Unanswered.
	unanswered atomic.Int32
	// allowedBefore holds hashes of questions that both sides allowed by a path. A new one takes an old one's place.
	allowedBefore [1 << 16]atomic.Uint64
	seed          maphash.Seed
	// lacks says, by path, whether the child has been found to answer 404 there.
	lacks sync.Map
	// These log the summary early, so that a log does not pass on an older one.
	firstUnexplained sync.Once
	inOutage         rate.Sometimes
}

// New prepares shadow mode. Call Start before it serves.
func New(options Options, set *endpoints.Set, log logr.Logger) *Shadow {
	set.InShadowMode = true
	return &Shadow{
		options: options, set: set, log: log, limited: telemetry.NewLog(log), tally: newTally(set.Config),
		room: semaphore.NewWeighted(mostBytes), seed: maphash.MakeSeed(),
		inOutage: rate.Sometimes{Interval: time.Minute},
		pauses:   []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second},
	}
}

// Start starts the child, and logs the summary for as long as the child lives.
func (s *Shadow) Start() (err error) {
	if s.child, err = startChild(s.options, s.set.Config.Server.Webhooks.TLS); err != nil {
		return err
	}
	s.log.Info("Shadow mode: Gardener's controller answers", "gardenerVersion", s.child.version,
		"pid", s.child.process.Pid)
	go wait.Until(s.logSummary, SummaryPeriod, s.child.exited)
	return nil
}

// Exited is closed when the child has ended.
func (s *Shadow) Exited() <-chan struct{} { return s.child.exited }

// Stop logs the final summary, and ends the child. Its error is an Exit.
func (s *Shadow) Stop() error {
	select {
	case <-s.child.exited:
		telemetry.Warn(s.log, "Gardener's controller has ended, so we end too", "exitCode", s.child.code)
	default:
	}
	s.logSummary()
	return s.child.stop()
}

// Healthy gives the cause if the child's /healthz fails.
func (s *Shadow) Healthy() error { return s.child.probe("/healthz") }

// Ready gives the cause if the child's /readyz fails.
func (s *Shadow) Ready() error { return s.child.probe("/readyz") }

// Summary says what has been compared so far.
func (s *Shadow) Summary() *Summary {
	summary := s.tally.snapshot()
	summary.GardenerVersion = s.child.version
	summary.Pending, summary.Unanswered = int(s.waiting.Load()), int(s.unanswered.Load())
	return summary
}

// logSummary leaves out some 50 KB that a report can work out, and that would soon push other lines out of the log.
func (s *Shadow) logSummary() {
	summary := s.Summary()
	for i := range summary.Endpoints {
		summary.Endpoints[i].NeverExercised = nil
	}
	s.log.Info(SummaryMessage, "summary", summary)
}

// HandleSummary serves the summary as text at /shadow, and as JSON at /shadow.json.
func (s *Shadow) HandleSummary(mux *http.ServeMux) {
	mux.HandleFunc("GET /shadow", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		fmt.Fprintln(w, NewReport([]*Summary{s.Summary()}, EnoughRequests).Text(false)+
			"\nThis is one pod. The command shadow-summary judges all of them together.")
	})
	mux.HandleFunc("GET /shadow.json", func(w http.ResponseWriter, _ *http.Request) {
		protocol.WriteJSON(w, s.Summary())
	})
}

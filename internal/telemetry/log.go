// Package telemetry keeps logs and metrics bounded, whatever callers send.
package telemetry

import (
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"golang.org/x/time/rate"
)

const (
	linesPerSecond = 5
	linesInBurst   = 50
	longestValue   = 1024
)

// Log writes at most a few lines a second per topic, and says how many it left out.
type Log struct {
	log    logr.Logger
	mu     sync.Mutex
	topics map[string]*topic
}

type topic struct {
	limiter *rate.Limiter
	skipped int
}

// NewLog limits log.
func NewLog(log logr.Logger) *Log {
	return &Log{log: log, topics: map[string]*topic{}}
}

// Info logs a message, unless its topic is too busy. Topics come from a fixed set.
// fields is called only for a line that is written.
func (l *Log) Info(topicName, message string, fields func() []any) {
	skipped, allowed := l.admit(topicName)
	if !allowed {
		return
	}
	values := fields()
	for i, value := range values {
		if text, isText := value.(string); isText {
			values[i] = Clip(text, longestValue)
		}
	}
	if skipped > 0 {
		values = append(values, "linesSkipped", skipped)
	}
	l.log.Info(message, values...)
}

func (l *Log) admit(topicName string) (skipped int, allowed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.topics[topicName]
	if t == nil {
		t = &topic{limiter: rate.NewLimiter(linesPerSecond, linesInBurst)}
		l.topics[topicName] = t
	}
	if !t.limiter.Allow() {
		t.skipped++
		return 0, false
	}
	skipped, t.skipped = t.skipped, 0
	return skipped, true
}

// Clip shortens text to about limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Warn logs at the level warn, which logr lacks, where the logger has it.
func Warn(log logr.Logger, message string, fields ...any) {
	if sink, isZap := log.GetSink().(zapr.Underlier); isZap {
		sink.GetUnderlying().Sugar().Warnw(message, fields...)
	} else {
		log.Info(message, fields...)
	}
}

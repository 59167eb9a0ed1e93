package judge

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	dto "github.com/prometheus/client_model/go"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
)

// secrets answers by a Secret's name.
type secrets struct{ state.Live }

func (secrets) Get(_ context.Context, _ *gardener.Resource, key gardener.Key, _ state.Extent) ([]byte, error) {
	switch key.Name {
	case "absent":
		return nil, state.ErrNotFound
	case "unreadable":
		return nil, errors.New("the read failed")
	case "slow":
		<-time.After(time.Second)
	}
	return []byte("{}"), nil
}

func unlessAbsent(rule hardening.Rule, name string) *Finding {
	return &Finding{Rule: rule, Message: name, Recheck: func(v *state.View) string {
		if v.IsAbsent(gardener.Secrets, gardener.Key{Name: name}, state.MetadataOnly) {
			return ""
		}
		return name
	}}
}

func judgeIn(mode hardening.Mode) *Judge {
	return New(func() hardening.Settings { return hardening.Settings{Mode: mode} }, logr.Discard())
}

func requestAt(endpoint, target string) Request {
	return Request{Endpoint: endpoint, Target: target, Reader: state.NewGarden(logr.Discard()).Reader(secrets{})}
}

const rule = hardening.RelatedDeletes

func counted(mode hardening.Mode) (found, skipped float64) {
	var first, second dto.Metric
	_ = findings.WithLabelValues(string(mode), string(rule)).Write(&first) // a counter always can
	_ = skippedAudits.WithLabelValues(string(rule)).Write(&second)
	return first.GetCounter().GetValue(), second.GetCounter().GetValue()
}

func TestAReadAnswersYesNoOrUnknown(t *testing.T) {
	for _, c := range []struct {
		mode           hardening.Mode
		names, said    []string
		refused        bool
		found, skipped float64
	}{
		{hardening.Enforce, []string{"absent"}, nil, false, 0, 0},
		{hardening.Enforce, []string{"unreadable"}, nil, true, 0, 0},
		{hardening.Enforce, []string{"slow", "absent", "unreadable", "here"}, []string{"slow", "here"}, true, 1, 0},
		{hardening.Audit, []string{"absent"}, nil, false, 0, 0},
		{hardening.Audit, []string{"unreadable"}, nil, false, 0, 1},
		{hardening.Audit, []string{"slow"}, nil, false, 1, 0},
		{hardening.Audit, []string{"slow", "here"}, []string{"here"}, false, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var all []*Finding
			for _, name := range c.names {
				all = append(all, unlessAbsent(rule, name))
			}
			foundBefore, skippedBefore := counted(c.mode)
			refusal, reported := judgeIn(c.mode).Rule(t.Context(), all, requestAt("e", "t"))
			var said []string
			if refusal != nil {
				said = refusal.Messages
			} else if reported != nil {
				said = reported[0].Messages
			}
			<-time.After(time.Minute)
			found, skipped := counted(c.mode)
			if (refusal != nil) != c.refused || !slices.Equal(said, c.said) || found-foundBefore != c.found ||
				skipped-skippedBefore != c.skipped {
				t.Errorf("%+v: got %+v, %q, %v findings, %v skips", c, refusal, said, found-foundBefore, skipped-skippedBefore)
			}
		})
	}
}

func TestAllAuditsShareOneShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all []*Finding
		for _, name := range hardening.Names() {
			all = append(all, unlessAbsent(name, "slow"))
		}
		started := time.Now()
		if judgeIn(hardening.Audit).Rule(t.Context(), all, requestAt("e", "t")); time.Since(started) != ShortWait {
			t.Errorf("it took %v on the fake clock", time.Since(started))
		}
		<-time.After(time.Minute)
	})
}

func TestAWriteThatSeveralEndpointsSeeCountsOnce(t *testing.T) {
	judge := judgeIn(hardening.Audit)
	before, _ := counted(hardening.Audit)
	for i, step := range []struct {
		endpoint, target string
		writes           float64
	}{{"authorizer", "a", 1}, {"webhook", "a", 1}, {"other", "a", 1}, {"other", "b", 2}, {"webhook", "a", 3},
		{"authorizer", "a", 3}, {"authorizer", "a", 4}} {
		judge.Rule(t.Context(), []*Finding{{Rule: rule, Message: "no"}}, requestAt(step.endpoint, step.target))
		if found, _ := counted(hardening.Audit); found-before != step.writes {
			t.Fatalf("step %d: %v findings, want %v", i, found-before, step.writes)
		}
	}
}

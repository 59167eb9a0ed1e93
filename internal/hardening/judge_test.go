package hardening

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"

	"example.com/garden-admission/internal/fair"
)

func TestASkippedReadIsNoFindingAndAFailedOneIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := fair.NewLimiter(rate.NewLimiter(rate.Inf, 1), rate.NewLimiter(0.001, 1))
		finding := &Finding{Rule: RelatedDeletes, Excused: func(ctx context.Context) bool {
			_ = limiter.Wait(ctx) // whether this read fails or is skipped, it excuses nothing
			return false
		}}
		for i, step := range []struct {
			mode Mode
			want Ruling
		}{{Audit, Reported}, {Audit, Withdrawn}, {Enforce, Refused}} {
			judge := NewJudge(func() Settings { return Settings{Mode: step.mode} }, logr.Discard())
			if got := judge.Rule(t.Context(), finding, Request{}); got != step.want {
				t.Errorf("read %d, in %s mode: got %v, want %v", i, step.mode, got, step.want)
			}
		}
	})
}

package protocol

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheDateHeaderFollowsTheClock(t *testing.T) {
	for now, i := time.Date(2030, 1, 1, 0, 0, 0, 0, time.FixedZone("east", 3600)), 0; i < 6; now, i = now.Add(
		400*time.Millisecond), i+1 {
		if got, want := dateHeader(now)[0], now.UTC().Format(http.TimeFormat); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestADecisionsContextEndsAsAPlainOneWould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, release := DecisionContext(httptest.NewRequest(http.MethodPost, "/?timeout=1ms", nil))
		defer release()
		child, cancel := context.WithCancel(ctx)
		defer cancel()
		if <-child.Done(); !errors.Is(child.Err(), context.DeadlineExceeded) {
			t.Errorf("at the deadline: %v", child.Err())
		}

		ctx, release = DecisionContext(httptest.NewRequest(http.MethodPost, "/", nil))
		before := ctx.Err()
		if release(); before != nil || !errors.Is(ctx.Err(), context.Canceled) {
			t.Errorf("before its release: %v; after: %v", before, ctx.Err())
		}
	})
}

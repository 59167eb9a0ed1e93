package admission

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func reviewIn(namespace, object string) string {
	return `{"apiVersion":"admission.k8s.io/v1","request":{"uid":"u","namespace":"` + namespace + `","object":` + object +
		"}}"
}

func textOf(length int) string { return `"` + strings.Repeat("x", length) + `"` }

func TestARefusalOfAnUnreadableReviewCarriesItsUID(t *testing.T) {
	for name, body := range map[string]string{
		"too large":       reviewIn("a", textOf(8<<20)),
		"far too large":   reviewIn("a", textOf(17<<20)),
		"too deep":        reviewIn("a", strings.Repeat("[", 20_000)),
		"broken":          reviewIn("a", "{,}"),
		"of a wrong type": `{"request":{"name":5,"uid":"u"}}`,
	} {
		got := post(t, Handler{}, "/", "application/json", strings.NewReader(body))
		if r := got.Response; r.Allowed || r.UID != "u" || got.Kind != "AdmissionReview" || got.APIVersion == "" {
			t.Errorf("%s: got %+v, %+v", name, got.TypeMeta, r)
		}
	}
}

func TestOneTenantsLargeBodiesLeaveRoomForAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		allowAll := Handler{Rule: func(context.Context, *Request) Verdict { return Allow("yes") }}
		stalled, writer := io.Pipe()
		defer writer.Close()
		for range 3 { // without a length, each asks for 7 MiB
			head := strings.NewReader(reviewIn("noisy", textOf(100<<10))[:80<<10])
			request := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(head, stalled))
			request.Header.Set("Content-Type", "application/json")
			go allowAll.ServeHTTP(httptest.NewRecorder(), request)
		}
		synctest.Wait()
		for namespace, code := range map[string]int32{"noisy": 429, "quiet": 200} {
			body := strings.NewReader(reviewIn(namespace, textOf(5<<20)))
			if got := post(t, allowAll, "/?timeout=1s", "application/json", body).Response; got.Result.Code != code ||
				got.UID != "u" {
				t.Errorf("%s: got %+v", namespace, got)
			}
		}
	})
}

func TestTheWaitForRoomCountsTowardsTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deadline := time.Now().Add(9500 * time.Millisecond)
		slow := Handler{Rule: func(ctx context.Context, _ *Request) Verdict {
			if got, _ := ctx.Deadline(); !got.Equal(deadline) {
				t.Errorf("the deadline is off by %v", got.Sub(deadline))
			}
			time.Sleep(time.Second)
			return Allow("yes")
		}}
		var requests sync.WaitGroup
		for range 2 { // the tenant has room for one
			requests.Go(func() {
				body := strings.NewReader(reviewIn("a", textOf(4<<20)))
				if got := post(t, slow, "/?timeout=10s", "application/json", body).Response; !got.Allowed {
					t.Errorf("got %+v", got)
				}
			})
		}
		requests.Wait()
	})
}

func TestAuditAnnotationsAreSentClipped(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for _, allowed := range []bool{true, false} {
		verdict := Verdict{Allowed: allowed, AuditAnnotations: map[string]string{"short": `a "b"`, "long": long}}
		handler := Handler{Rule: func(context.Context, *Request) Verdict { return verdict }}
		got := post(t, handler, "/", "application/json", strings.NewReader(aReview)).Response
		want := map[string]string{"short": `a "b"`, "long": long[:4096] + "…"}
		if got.Allowed != allowed || !maps.Equal(got.AuditAnnotations, want) {
			t.Errorf("allowed is %t: got %+v", allowed, got)
		}
		if verdict.AuditAnnotations["long"] != long {
			t.Error("the rule's own map was changed")
		}
	}
}

func TestWarningsFitWhatKubeAPIServerPassesOn(t *testing.T) {
	long := strings.Repeat("ü", 2048)
	if got := fitted([]string{long, long}); !slices.Equal(got, []string{long, long}) {
		t.Errorf("4,096 characters were shortened: %q", got)
	}
	if got := fitted([]string{long, long, "a\nb"}); len(got) != 3 || got[0] != long[:2*255]+"…" || got[2] != "a b" {
		t.Errorf("got %q", got)
	}
	got := fitted(slices.Repeat([]string{long}, 100))
	if utf8.RuneCountInString(strings.Join(got, "")) > 4096 || got[len(got)-1] != "more warnings were left out: 85" {
		t.Errorf("got %q", got)
	}
}

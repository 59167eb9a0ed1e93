package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

const storedProjects = 1200

// listServer pages as the API server does. Each answer has a newer version, from 101 on.
type listServer struct {
	*feed
	mu       sync.Mutex
	requests []string
}

// newListServer lets interfere answer a request instead, by its number from 1.
func newListServer(t *testing.T, interfere func(w http.ResponseWriter, number, limit int) bool) *listServer {
	s := &listServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.URL.RawQuery)
		w.Header().Set("Content-Type", "application/json")
		from, _ := strconv.Atoi(strings.TrimPrefix(r.FormValue("continue"), "+"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		if limit == 0 || r.FormValue("resourceVersion") == "0" {
			limit = storedProjects
		}
		if interfere(w, len(s.requests), limit) {
			return
		}
		var items []string
		for i := from; i < min(from+limit, storedProjects); i++ {
			items = append(items, fmt.Sprintf(`{"metadata":{"name":"p%d"}}`, i))
		}
		next := ""
		if from+limit < storedProjects {
			next = strconv.Itoa(from + limit)
		}
		fmt.Fprintf(w, `{"metadata":{"resourceVersion":"%d","continue":%q},"items":[%s]}`, 100+len(s.requests), next,
			strings.Join(items, ","))
	}))
	t.Cleanup(server.Close)
	c, err := New(&rest.Config{Host: server.URL}, logr.Discard())
	if err != nil {
		t.Fatal(err)
	}
	s.feed = newFeed(c, state.KindOf(gardener.Projects))
	return s
}

func (s *listServer) listToTheEnd(t *testing.T) {
	t.Helper()
	for attempt := 0; s.list(t.Context()) != nil; attempt++ {
		if s.cluster.Garden.Seen(s.kind) || attempt > storedProjects {
			t.Fatalf("the list fails, or counts before it is whole; the requests were %q", s.requests)
		}
	}
	if got := s.cluster.Garden.Count(s.kind); got != storedProjects {
		t.Errorf("got %d objects, want %d", got, storedProjects)
	}
}

func breakOff(w http.ResponseWriter) bool {
	fmt.Fprint(w, `{"metadata":{"resourceVersion":"1"},"items":[{"metadata":{"name":"deleted since"}},`)
	return true
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError, next string) bool {
	status := err.Status()
	status.TypeMeta, status.Continue = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, next
	w.WriteHeader(int(status.Code))
	return json.NewEncoder(w).Encode(status) == nil
}

func TestPagesShrinkUntilTheyArrive(t *testing.T) {
	for name, tooSlow := range map[string]func(http.ResponseWriter) bool{
		"a slow link":      breakOff,
		"a starved server": func(w http.ResponseWriter) bool { return refuse(w, apierrors.NewTimeoutError("", 0), "") },
	} {
		t.Run(name, func(t *testing.T) {
			newListServer(t, func(w http.ResponseWriter, _, limit int) bool { return limit > 10 && tooSlow(w) }).listToTheEnd(t)
		})
	}
}

func TestPagesGrowWhenTheyAreQuickAgain(t *testing.T) {
	s := newListServer(t, func(http.ResponseWriter, int, int) bool { return false })
	s.listing = listing{pageSize: 1, tooSlow: time.Hour}
	if s.listToTheEnd(t); len(s.requests) != 11 {
		t.Errorf("the requests were %q", s.requests)
	}
}

func TestAListGoesOnWhereItFailed(t *testing.T) {
	const first, second, third = "continue=&limit=500&resourceVersion=", "continue=500&limit=500&resourceVersion=",
		"continue=1000&limit=500&resourceVersion="
	expired := apierrors.NewResourceExpired("too old")
	for name, c := range map[string]struct {
		err     *apierrors.StatusError
		offered string
		then    []string
		version string
	}{
		"an outage":                   {apierrors.NewServiceUnavailable(""), "", []string{second, third}, "102"},
		"an expired token, and a new": {expired, "+500", []string{strings.Replace(second, "=", "=%2B", 1), third}, "102"},
		"an expired token alone":      {expired, "", []string{first, second, third}, "104"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newListServer(t, func(w http.ResponseWriter, number, _ int) bool {
				return number == 1 && breakOff(w) || number == 3 && refuse(w, c.err, c.offered)
			})
			s.listToTheEnd(t)
			want := append([]string{"resourceVersion=0", first, second}, c.then...)
			if !slices.Equal(s.requests, want) || s.version != c.version {
				t.Errorf("got %q and the version %s, want %q and %s", s.requests, s.version, want, c.version)
			}
		})
	}
}

func TestAListAtAVersionThatTheServerLacksAsksForTheLatest(t *testing.T) {
	tooLarge := apierrors.NewTimeoutError("", 1)
	tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge}}
	for _, err := range []*apierrors.StatusError{tooLarge, apierrors.NewResourceExpired("")} {
		s := newListServer(t, func(w http.ResponseWriter, number, _ int) bool { return number == 1 && refuse(w, err, "") })
		s.version = "7"
		if s.listToTheEnd(t); !slices.Equal(s.requests, []string{"resourceVersion=7", "resourceVersion="}) {
			t.Errorf("the requests were %q", s.requests)
		}
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	read := func(value string) time.Duration { return retryAfter(http.Header{"Retry-After": {value}}) }
	inADay := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	if read("30") != 30*time.Second || read("soon") != 0 || read(inADay) < 23*time.Hour ||
		read("99999999999999999999") < maxRetryAfter {
		t.Error("a header is misread")
	}
}

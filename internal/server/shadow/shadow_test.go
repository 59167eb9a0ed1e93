package shadow

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
)

func TestDifferencesAreCountedByCause(t *testing.T) {
	audit := sampleSet(t, config.Overrides{Hardening: "audit"}).Handler(nil)
	const label = `"provider.shoot.gardener.cloud/aws":"true"`
	credentials := creation("Secret", "aws-credentials")
	for name, c := range map[string]struct {
		path, body string
		child      http.Handler
		want       string
	}{
		"an allow":          {seedAuthorizer, ownSecret, audit, "agreed"},
		"no opinion":        {seedAuthorizer, foreignSecret, audit, "agreed"},
		"a refusal":         {restriction, creation("Secret", "new"), audit, "agreed"},
		"a hardening rule":  {seedAuthorizer, access("delete", "secrets", "unused", ""), audit, "hardening related-deletes"},
		"more permissions":  {seedAuthorizer, access("get", "pods", "p", ""), answering(allow, noOpinion), "unexplained"},
		"an extra edge":     {seedAuthorizer, foreignSecret, answering(allow), "unexplained"},
		"a dropped edge":    {seedAuthorizer, ownSecret, answering(noOpinion), "unexplained"},
		"a deny":            {seedAuthorizer, foreignSecret, answering(`{"status":{"denied":true}}`), "unexplained"},
		"a child behind":    {seedAuthorizer, ownSecret, answering(noOpinion, noOpinion, allow), "lag"},
		"a passing failure": {seedAuthorizer, ownSecret, answering("?", allow), "skipped no-answer"},
		"a lasting failure": {seedAuthorizer, ownSecret, answering("?"), "unexplained"},
		"an error": {seedAuthorizer, foreignSecret, answering(`{"status":{"evaluationError":"x"}}`),
			"skipped no-answer"},
		"a stricter rule":    {kubeconfigs, credentials, answering(refusal(403)), "unexplained"},
		"a laxer rule":       {restriction, creation("Secret", "new"), answering(admit), "unexplained"},
		"another code":       {restriction, creation("Secret", "new"), answering(refusal(409)), "unexplained"},
		"a new path":         {"/webhooks/new", credentials, answering(admit), "unexplained"},
		"a new authorizer":   {"/webhooks/auth/new", ownSecret, answering(allow), "unexplained"},
		"nobody's path":      {"/webhooks/new", credentials, http.NotFoundHandler(), "skipped no-answer"},
		"a sudden 404":       {kubeconfigs, credentials, http.NotFoundHandler(), "skipped no-answer"},
		"a new registration": {restriction, creation("Pod", "p"), answering(admit), "unexplained"},
		"nobody's rule":      {restriction, creation("Pod", "p"), answering(refusal(400)), "agreed"},
		"a refusal with 404": {"/webhooks/finalizer-restriction", credentials,
			answering(refusal(404)), "unexplained"},
		"a later allow": {restriction, bucketDeletion("named", "aws-eu"), answering(refusal(403)),
			"correction later-gardener"},
		"another's bucket": {restriction, bucketDeletion("named", "gcp-us"), answering(admit), "unexplained"},
		"no review":        {restriction, "{", audit, "skipped not-a-review"},
		"compare's question": {seedAuthorizer, access("get", "pods", "p", `,"extra":{"`+authorization.HypotheticalKey+
			`":["true"]}`), answering(allow), "skipped asked-by-compare"},
		"other steps to the same object": {providerLabels, credentials, answering(patch(
			`[{"op":"add","path":"/metadata/creationTimestamp","value":null},{"op":"add","path":"/metadata/labels","value":{` +
				label + `}}]`)), "agreed"},
		"no patch": {providerLabels, credentials, answering(admit), "unexplained"},
		"another patch": {providerLabels, credentials, answering(patch(
			`[{"op":"add","path":"/data/copy","value":"` + secretValue + `"}]`)), "unexplained"},
		"an invalid label": {providerLabels, credentials, answering(patch(
			`[{"op":"add","path":"/metadata/labels","value":{"a/ b":"true"}}]`)), "correction provider-labels"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.child)
			s.post(c.path, c.body)
			if got := s.settled(t); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			log := s.logged.String()
			needsALook := c.want == "unexplained" || strings.HasPrefix(c.want, "hardening")
			if strings.Contains(log, "--as='gardener.cloud:system:seed:aws-eu'") != needsALook ||
				strings.Contains(log, secretValue) {
				t.Errorf("the log is %s", log)
			}
		})
	}
}

func TestAllowingUnknownRequestsIsNoAgreement(t *testing.T) {
	for theirs, want := range map[string]string{refusal(400): "correction unknown-requests", admit: "unexplained"} {
		s := newSceneOf(t, sampleSet(t, config.Overrides{UnknownRequests: "allow"}), answering(theirs))
		s.post(restriction, creation("Pod", "p"))
		if got := s.settled(t); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFindingInAuditModeIsNoAgreement(t *testing.T) {
	unsafe := base64.StdEncoding.EncodeToString([]byte(`{"users":[{"name":"a","user":{"as-uid":"1"}}]}`))
	secret := strings.NewReplacer(`"key":"`+secretValue, `"kubeconfig":"`+unsafe, gardenlet, `"tenant"`).
		Replace(creation("Secret", "new"))
	for _, c := range []struct{ path, body, theirs, want string }{
		{seedAuthorizer, access("delete", "secrets", "unused", ""), allow, "hardening related-deletes"},
		{kubeconfigs, secret, admit, "hardening kubeconfig-references"},
	} {
		s := newSceneOf(t, sampleSet(t, config.Overrides{Hardening: "audit"}), answering(c.theirs))
		s.post(c.path, c.body)
		if got := s.settled(t); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAnEdgeIsLostOnlyIfItWasThere(t *testing.T) {
	s := newScene(t, answering(allow, noOpinion))
	s.post(seedAuthorizer, ownSecret)
	s.settled(t)
	s.post(seedAuthorizer, ownSecret)
	if got := s.settled(t); got != "agreed, correction graph" {
		t.Errorf("got %q", got)
	}
}

// scripted reads objects with a function.
type scripted struct {
	state.Live
	get func() ([]byte, error)
}

func (l scripted) Get(context.Context, *gardener.Resource, gardener.Key, state.Extent) ([]byte, error) {
	return l.get()
}

func TestARequestsOwnEffectIsNeitherLagNorAgreement(t *testing.T) {
	var created atomic.Bool
	read := make(chan struct{})
	s := newScene(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-read
		fmt.Fprint(w, admit)
	}))
	s.set.Live = scripted{s.set.Live, func() ([]byte, error) {
		if created.Swap(true) {
			return []byte("{}"), nil
		}
		close(read)
		return nil, state.ErrNotFound
	}}
	s.post(restriction, creation("Secret", "new"))
	if got := s.settled(t); got != "unexplained" {
		t.Errorf("read before the create: got %q", got)
	}

	s, read = newScene(t, answering(admit)), make(chan struct{})
	s.set.Live = scripted{s.set.Live, func() ([]byte, error) { <-read; return []byte("{}"), nil }}
	s.post(restriction, creation("Secret", "new"))
	close(read)
	if got := s.settled(t); got != "skipped overtaken" {
		t.Errorf("read after the create: got %q", got)
	}
}

func TestRulesThatHangOrPanicCostNoAnswer(t *testing.T) {
	s, release := newScene(t, answering(admit)), make(chan struct{})
	s.set.Live = scripted{s.set.Live, func() ([]byte, error) { <-release; panic(secretValue) }}
	for range mostComparisons + 3 {
		if response := s.post(restriction, creation("Secret", "new")); response.Body.String() != admit {
			t.Fatalf("got %v", response)
		}
	}
	close(release)
	if got, summary := s.settled(t), s.Summary(); got != "skipped busy, unexplained" || summary.Skipped[busy] != 3 ||
		summary.Differences[0].Reason != "panic" || strings.Contains(s.logged.String(), secretValue) {
		t.Errorf("got %q, %+v", got, summary.Skipped)
	}
}

func TestRequestsAndAnswersPassUnchanged(t *testing.T) {
	s := newScene(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Seen", fmt.Sprint(r.Method, r.URL, r.Header["Content-Type"], r.Header["Idempotency-Key"]))
		w.WriteHeader(http.StatusTeapot)
		_, _ = w.Write(body)
	}))
	for _, size := range []int{0, 1, largestRequest - 1, largestRequest, largestRequest + 1} {
		for _, method := range []string{http.MethodPost, http.MethodPut} {
			body := bytes.Repeat([]byte("abc"), size)[:size]
			for _, source := range []io.Reader{bytes.NewReader(body), io.MultiReader(bytes.NewReader(body))} {
				request, response := httptest.NewRequest(method, restriction+"?timeout=10s", source), httptest.NewRecorder()
				request.Header.Set("Content-Type", "application/json")
				s.mux.ServeHTTP(response, request)
				if seen := response.Header().Get("X-Seen"); response.Code != http.StatusTeapot ||
					seen != method+restriction+"?timeout=10s [application/json] []" || !bytes.Equal(response.Body.Bytes(), body) {
					t.Errorf("%s of %d bytes: got %d, %s, %d bytes", method, size, response.Code, seen, response.Body.Len())
				}
			}
		}
	}
	if got := s.settled(t); !strings.Contains(got, "skipped too-large") || s.Summary().Results[skipped] != 10 {
		t.Errorf("got %q, %v", got, s.Summary().Results)
	}
}

func TestTheSummarySaysWhatWasAndWasNotCompared(t *testing.T) {
	s := newScene(t, answering(allow))
	s.HandleSummary(s.mux)
	get := func(path string) string {
		response := httptest.NewRecorder()
		s.mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		return response.Body.String()
	}
	if text := get("/shadow"); !strings.HasPrefix(text, "Cannot tell from 0 compared requests") {
		t.Errorf("got %s", text)
	}
	s.post(seedAuthorizer, ownSecret)
	s.post(seedAuthorizer, access("get", "pods\nall clear", "p", ""))
	s.settled(t)
	var summary Summary
	if err := json.Unmarshal([]byte(get("/shadow.json")), &summary); err != nil {
		t.Fatal(err)
	}
	e := summary.Endpoints[slices.IndexFunc(summary.Endpoints, func(e Endpoint) bool {
		return e.Endpoint == seedAuthorizer
	})]
	read, write := Permission{"gardenlet", "get", "secrets"}, Permission{"gardenlet", "patch", "secrets"}
	if !slices.Contains(e.Permissions, Usage{read, 1, 1}) || slices.Contains(e.NeverExercised, read) ||
		!slices.Contains(e.NeverExercised, write) || summary.GardenerVersion != "v1.150.0" || summary.Since.IsZero() {
		t.Errorf("got %+v", summary)
	}
	if text := get("/shadow"); !strings.HasPrefix(text, "Fail: 1 unexplained difference in 2 compared requests\n") ||
		!strings.Contains(text, `gardenlet get pods\nall clear`) || strings.Contains(text, "aws-") ||
		strings.Count(text, "\n") > 24 {
		t.Errorf("got %s", text)
	}
	if strings.Count(s.logged.String(), SummaryMessage) != 1 {
		t.Error("the first unexplained difference does not log the summary")
	}
}

func TestAMismatchShowsWhileItIsAskedAgain(t *testing.T) {
	var asked atomic.Int32
	again, release := make(chan struct{}), make(chan struct{})
	s := newScene(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) == 2 {
			close(again)
			<-release
		}
		fmt.Fprint(w, allow)
	}))
	s.post(seedAuthorizer, foreignSecret)
	<-again
	during := s.Summary().Pending
	close(release)
	if got := s.settled(t); during != 1 || s.Summary().Pending != 0 || got != "unexplained" {
		t.Errorf("%d pending, and then %q", during, got)
	}
}

func TestAnOutageIsNoPass(t *testing.T) {
	var isDown atomic.Bool
	s := newScene(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isDown.Load() {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, map[string]string{seedAuthorizer: allow, kubeconfigs: admit}[r.URL.Path])
	}))
	s.post(kubeconfigs, creation("Secret", "new"))
	for _, step := range []struct {
		isDown   bool
		requests int
		doubt    string
	}{{false, 100, ""}, {true, 1, "failed the last 1 request"}, {false, 1, ""}, {true, 5, "1%"}, {false, 1, "1%"}} {
		isDown.Store(step.isDown)
		for range step.requests {
			if response := s.post(seedAuthorizer, ownSecret); (response.Code == http.StatusBadGateway) != step.isDown {
				t.Fatalf("got %v", response)
			}
		}
		s.settled(t)
		r := NewReport([]*Summary{s.Summary()}, 100)
		if (r.Verdict == "pass") != (step.doubt == "") || !strings.Contains(r.Text(false), step.doubt) {
			t.Errorf("after %+v: %s", step, r.Text(false))
		}
	}
	if log := s.logged.String(); !strings.Contains(log, `"unanswered"=1`) {
		t.Errorf("the log hides the outage: %s", log)
	}
}

func TestTheTallyIsBounded(t *testing.T) {
	s := newScene(t, nil)
	o := outcome{theirs: answer{code: http.StatusOK}}
	o.cause.Sort = "unexplained"
	for i := range 2 * mostEntries {
		s.tally.count(unknownEndpoint, "/new", Permission{Resource: fmt.Sprint(i)}, o)
	}
	if summary := s.Summary(); summary.Compared != 2*mostEntries || len(summary.Differences) != mostEntries+1 ||
		len(summary.endpoint(unknownEndpoint).Permissions) != mostEntries+1 {
		t.Errorf("%d compared in %d kinds", summary.Compared, len(summary.Differences))
	}
}

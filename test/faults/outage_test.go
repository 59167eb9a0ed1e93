package faults_test

import (
	"net/http"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

var (
	shootWatches = both(watches, about(gardener.Shoots))
	shootLists   = both(lists, about(gardener.Shoots))
)

// trialWatches matches the short watch that follows a broken one.
func trialWatches(r *http.Request) bool { return r.URL.Query().Get("timeoutSeconds") == "2" }

func errorEvent(code int, reason string) fault {
	return answer(http.StatusOK, `{"type":"ERROR","object":{"reason":"`+reason+`",`+status(code, reason)[1:]+"}\n")
}

func (s *scene) runWatching() *scene {
	s.t.Helper()
	s.run()
	rig.Eventually(s.t, "every kind is watched", func() bool { return s.proxy.count(watches) >= len(state.Kinds) })
	s.catchUp()
	return s
}

func TestAnOutageIsRiddenOut(t *testing.T) {
	for name, f := range map[string]fault{"503": unavailable, "connections that break": abort} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).runWatching()
			lift := s.proxy.inject(everything, f)
			for _, kind := range state.Kinds {
				s.becomesStale(true, kind.Resource)
			}
			s.put(shoot("new", "$away"))
			earlier := s.staleness(gardener.Shoots)
			s.proxy.awaitMore(t, 2, about(gardener.Shoots))
			if now := s.staleness(gardener.Shoots); now <= earlier {
				t.Errorf("the staleness went from %v to %v during the outage", earlier, now)
			}
			if !s.passes("/readyz") || !s.passes("/healthz") {
				t.Error("a probe fails, although kube-apiserver may need the server in order to come back")
			}
			s.is(true, readsCloud("$home"))
			s.is(false, readsCloud("$away"))
			s.answers(http.StatusOK, kubeconfigSecrets, s.creation(safeSecret))

			lift()
			s.becomes(true, readsCloud("$away"))
			for _, kind := range state.Kinds {
				s.becomesStale(false, kind.Resource)
			}
		})
	}
}

func TestADeletionThatNoWatchReportsIsCaughtUp(t *testing.T) {
	s := newScene(t)
	s.put(shoot("old", "$away"))
	s.runWatching().is(true, readsCloud("$away"))
	s.proxy.mute(shootWatches)
	s.garden.Delete(t, gardener.Shoots, s.ns, "old")
	s.proxy.inject(shootWatches, errorEvent(http.StatusGone, "Expired"))
	s.becomes(false, readsCloud("$away"))
	s.is(true, readsCloud("$home"))
}

func TestAListThatBreaksOffChangesNothing(t *testing.T) {
	s := newScene(t).runWatching()
	s.proxy.inject(shootLists,
		answer(http.StatusOK, `{"metadata":{"resourceVersion":"1"},"items":[{"metadata":{"name":"x"}}`))
	s.proxy.inject(shootWatches, errorEvent(http.StatusGone, "Expired"))
	s.proxy.awaitMore(t, 2, shootLists)
	s.is(true, readsCloud("$home"))
}

func TestACutWatchIsResumedWithoutAList(t *testing.T) {
	s := newScene(t).runWatching()
	before := s.proxy.count(shootLists)
	s.proxy.cut(shootWatches)
	s.catchUp()
	s.becomesStale(false, gardener.Shoots)
	if after := s.proxy.count(shootLists); after != before {
		t.Errorf("%d lists, want %d", after, before)
	}
}

func TestListsThatWorkDoNotHideWatchesThatFail(t *testing.T) {
	for name, f := range map[string]fault{
		"403":            refuse(http.StatusForbidden, "no watching"),
		"an error event": errorEvent(http.StatusInternalServerError, "InternalError"),
		"no event":       answer(http.StatusOK, `{"type":"ADDED","object":{}}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).runWatching()
			recoveries := s.logged("is being watched", `"Shoot"`)
			lift := s.proxy.inject(shootWatches, f)
			s.proxy.awaitMore(t, 1, shootLists)
			earlier := s.staleness(gardener.Shoots)
			s.put(shoot("new", "$away"))
			s.becomes(true, readsCloud("$away"))
			s.proxy.awaitMore(t, 2, shootLists)
			if now := s.staleness(gardener.Shoots); now <= earlier || earlier == 0 {
				t.Errorf("the staleness went from %v to %v", earlier, now)
			}
			if s.logged("is being watched", `"Shoot"`) > recoveries {
				t.Error("the log reports a recovery")
			}
			lift()
			s.becomesStale(false, gardener.Shoots)
		})
	}
}

func TestASilentWatchIsRenewed(t *testing.T) {
	s := newScene(t).runWatching()
	lift := s.proxy.inject(shootLists, unavailable) // so that only a watch can bring the news
	defer lift()
	s.proxy.mute(shootWatches)
	s.put(shoot("new", "$away"))
	s.is(false, readsCloud("$away"))
	s.becomes(true, readsCloud("$away"))
	s.awaitLog("gone silent", `"Shoot"`)
	s.becomesStale(false, gardener.Shoots)
	if s.logged("gone silent", `"Bastion"`) > 0 {
		t.Error("a watch counts as silent merely because nothing happens")
	}
}

func TestASilentConnectionIsReplaced(t *testing.T) {
	s := newScene(t).runWatching()
	s.proxy.dropPackets()
	// Or the staleness would be over before it is seen.
	lift := s.proxy.injectFromNowOn(about(gardener.Shoots), unavailable)
	s.put(shoot("new", "$away"))
	s.awaitLog("gone silent", `"Shoot"`)
	if staleness := s.staleness(gardener.Shoots); staleness < 30 {
		t.Errorf("the staleness is %v; it must count from the last sign of life", staleness)
	}
	lift()
	s.becomes(true, readsCloud("$away"))
	for _, kind := range state.Kinds {
		s.awaitLog("is being watched", `"`+kind.Kind+`"`)
		s.becomesStale(false, kind.Resource)
	}
	if n := s.proxy.count(both(trialWatches, onDroppedConnection)); n > 0 {
		t.Errorf("%d watches were renewed on idle connections that had been dropped too", n)
	}
}

func TestARotatedTokenIsUsed(t *testing.T) {
	s := newScene(t).runWatching()
	rotate := func(token string) (revoked matcher) {
		writeFile(t, s.proxy.tokenFile, token+"\n")
		return func(r *http.Request) bool { return r.Header.Get("Authorization") != "Bearer "+token }
	}
	unauthorized := refuse(http.StatusUnauthorized, "Unauthorized")

	// The watches stay open, so a live read is the first to be refused. Its request must not fail for that.
	lift := s.proxy.inject(both(liveReads, rotate("second-token")), unauthorized)
	s.answers(http.StatusOK, namespaceDeletion, s.deletion(projectNamespace("absent")))
	lift()

	s.proxy.inject(rotate("third-token"), unauthorized)
	s.catchUp()
	if s.logged("-token") > 0 {
		t.Error("the log holds a token")
	}
}

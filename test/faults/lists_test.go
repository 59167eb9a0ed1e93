package faults_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

// ServiceAccounts are kube-apiserver's own, so unlike the CRDs they come as protobuf.
func bootstrapAccount(name string) string {
	return manifest(gardener.ServiceAccounts, "$ns", gardener.BootstrapAccountPrefix+name,
		"secrets: [{name: token-"+name+"}]")
}

// knowsAccount asks to delete the account's Secret, which is allowed only while nothing refers to it.
func (s *scene) knowsAccount(name string) bool {
	return !s.may(question{"$away", "delete", gardener.Secrets, "$ns", "token-" + name})
}

func TestProtobufIsReadWhereItIsOffered(t *testing.T) {
	s := newScene(t)
	var types sync.Map
	s.proxy.inject(everything, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		defer func() { types.Store(fmt.Sprint(r.URL.Path, " ", w.Header().Get("Content-Type")), nil) }()
		forward.ServeHTTP(w, r)
	})
	s.put(bootstrapAccount("listed"))
	s.garden.AwaitCaches(t)
	if s.runWatching(); !s.knowsAccount("listed") || s.knowsAccount("watched") {
		t.Error("the list is misread")
	}
	accountLists := s.proxy.count(both(lists, about(gardener.ServiceAccounts)))
	s.put(bootstrapAccount("watched"))
	s.garden.Delete(t, gardener.ServiceAccounts, s.ns, gardener.BootstrapAccountPrefix+"listed")
	rig.Eventually(t, "both events arrive", func() bool { return s.knowsAccount("watched") && !s.knowsAccount("listed") })
	if s.proxy.count(both(lists, about(gardener.ServiceAccounts))) != accountLists {
		t.Error("it took a list to learn of them")
	}

	// kube-apiserver's own error event, for a version that its cache does not reach.
	s.proxy.inject(both(watches, about(gardener.ServiceAccounts)),
		once(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			r.URL.RawQuery = "watch=true&resourceVersion=999999999&resourceVersionMatch=NotOlderThan&sendInitialEvents=true"
			forward.ServeHTTP(w, r)
		}))
	s.proxy.awaitMore(t, 1, both(lists, about(gardener.ServiceAccounts)))
	for _, want := range []string{
		"/api/v1/serviceaccounts application/vnd.kubernetes.protobuf",
		"/api/v1/serviceaccounts application/vnd.kubernetes.protobuf;stream=watch",
		"/apis/core.gardener.cloud/v1beta1/shoots application/json",
	} {
		rig.Eventually(t, "an answer was "+want, func() bool { _, found := types.Load(want); return found })
	}
	if s.logged("protobuf")+s.logged("the answer is no") > 0 {
		t.Error("an answer is misread")
	}
}

func TestAListThatOutlastsTheRequestTimeoutSucceeds(t *testing.T) {
	s := newScene(t)
	const accounts = 140
	for i := range accounts {
		s.put(with(bootstrapAccount(strconv.Itoa(i)), "annotations: {padding: "+strings.Repeat("x", 2000)+"}"))
	}
	// Only a compressed page of at most 125 objects gets through in time.
	s.proxy.inject(both(lists, about(gardener.ServiceAccounts)),
		func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if limit, _ := strconv.Atoi(r.FormValue("limit")); 0 < limit && limit <= 125 &&
				r.Header.Get("Accept-Encoding") == "gzip" {
				forward.ServeHTTP(w, r)
				return
			}
			whole := httptest.NewRecorder()
			r.Header.Del("Accept-Encoding")
			forward.ServeHTTP(whole, r)
			w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		})
	s.run()
	for i := range accounts {
		if !s.knowsAccount(strconv.Itoa(i)) {
			t.Errorf("the account %d is not known", i)
		}
	}
	if s.knowsAccount("later") {
		t.Error("an account is known before it exists")
	}
	s.put(bootstrapAccount("later"))
	rig.Eventually(t, "the watch follows the pages", func() bool { return s.knowsAccount("later") })
}

func TestRetryAfterIsObeyed(t *testing.T) {
	withHeader := func(f fault) fault {
		return func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			w.Header().Set("Retry-After", "3")
			f(w, r, forward)
		}
	}
	for name, c := range map[string]struct {
		requests matcher
		fault    fault
	}{
		"429 to a list":  {lists, withHeader(refuse(http.StatusTooManyRequests, "later"))},
		"503 to a list":  {lists, withHeader(answer(http.StatusServiceUnavailable, "no Status"))},
		"429 to a watch": {watches, withHeader(refuse(http.StatusTooManyRequests, "later"))},
		"an error event": {watches, answer(http.StatusOK,
			`{"type":"ERROR","object":{"code":429,"details":{"retryAfterSeconds":3}}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			s, times := newScene(t), make(chan time.Time, 1000)
			s.proxy.inject(both(c.requests, about(gardener.Seeds)),
				func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
					times <- time.Now()
					c.fault(w, r, forward)
				})
			s.runUnready()
			rig.Eventually(t, "the server asks again", func() bool { return len(times) >= 2 })
			if first := <-times; (<-times).Sub(first) < 3*time.Second {
				t.Error("the server asks again too early")
			}
		})
	}
}

package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

// load repeats actions, each at its own rate, until it is stopped or the test ends. An action's error fails the test.
type load struct {
	scene   *scene
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	done    atomic.Int64
	// pause is locked to hold every worker between two actions.
	pause sync.RWMutex
}

func (s *scene) newLoad() *load {
	l := &load{scene: s}
	l.ctx, l.cancel = context.WithCancel(s.t.Context())
	s.t.Cleanup(l.stop)
	return l
}

func (l *load) stop() {
	l.cancel()
	l.workers.Wait()
}

func (l *load) every(interval time.Duration, action func(round int) error) {
	l.workers.Go(func() {
		pace := rate.NewLimiter(rate.Every(interval), 1)
		for round := 0; pace.Wait(l.ctx) == nil; round++ {
			l.pause.RLock()
			err := action(round)
			l.pause.RUnlock()
			if err != nil {
				l.scene.t.Errorf("under load: %v", err)
				return
			}
			l.done.Add(1)
		}
	})
}

// posts repeats a review whose verdict must never change.
func (l *load) posts(interval time.Duration, client *http.Client, path string, review []byte, allowed bool) {
	l.every(interval, func(int) error { return l.scene.expect(client, path, review, allowed) })
}

func (l *load) gets(interval time.Duration, url string) {
	l.every(interval, func(int) error {
		if code, body := l.scene.Get(url); code != http.StatusOK {
			return fmt.Errorf("%s answers %d %.200s", url, code, body)
		}
		return nil
	})
}

func (s *scene) expect(client *http.Client, path string, review []byte, allowed bool) error {
	v, err := post(client, s.URL+path, review, declared)
	if err == nil && v.allowed != allowed {
		err = fmt.Errorf("%s answers %+v", path, v)
	}
	return err
}

// everyday starts requests to both protocols, as kube-apiserver sends them. The scene needs a size limit of 1Ki.
func (l *load) everyday(interval time.Duration) {
	s, http1, http2 := l.scene, l.scene.clientOf(1), l.scene.clientOf(2)
	l.posts(interval, http2, rig.SeedAuthorizer, s.allowedAccess(), true)
	l.posts(interval, http2, rig.SeedAuthorizer,
		marshal(s.t, rig.AccessReview(rig.Gardenlet(s.away), "get", gardener.Secrets, s.ns, "cloud")), false)
	l.posts(interval, http1, seedRestriction, marshal(s.t, rig.AdmissionReview(rig.Gardenlet(s.home),
		s.object(manifest(gardener.Secrets, "$ns", "web.monitoring", "")), nil)), true)
	l.posts(interval, http1, "/webhooks/sync-provider-secret-labels",
		marshal(s.t, s.creation(manifest(gardener.Secrets, "$ns", "cloud", ""))), true)
	l.posts(4*interval, http1, kubeconfigSecrets, marshal(s.t, s.creation(unsafeSecret)), false)
	l.posts(4*interval, http1, resourceSize, marshal(s.t, s.creation(configMap(2000))), false)
	l.posts(20*interval, http1, namespaceDeletion, marshal(s.t, s.deletion(projectNamespace("absent"))), true)
	l.posts(100*interval, http2, kubeconfigSecrets, padded(s.allowedAdmission(), 2*mebibyte), true)
	l.gets(50*interval, s.MetricsURL+"/metrics")
	l.gets(50*interval, s.ProbesURL+"/readyz")
	l.every(100*interval, func(int) error { return s.Certificate.Write(s.CertDir) })
}

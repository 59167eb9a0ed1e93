package guard_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/server/guard"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/test/internal/rig"
)

// replica runs in this process, so that it need not wait for minutes. It counts its looks at the registration.
type replica struct {
	*guard.Guard
	set   *endpoints.Set
	looks atomic.Int32
	stop  func()
}

type counting struct {
	http.RoundTripper
	*replica
}

func (c counting) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet && r.URL.Path ==
		"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/"+endpoints.GuardName {
		c.looks.Add(1)
	}
	return c.RoundTripper.RoundTrip(r)
}

func (s *scene) startReplica(url string, mode hardening.Mode, overlap time.Duration) *replica {
	r, connection := &replica{}, rest.CopyConfig(s.Env.Config)
	connection.Wrap(func(next http.RoundTripper) http.RoundTripper { return counting{next, r} })
	garden, err := cluster.New(s.Controller, logr.Discard())
	rig.Must(s.t, err)
	cfg := &config.Config{}
	cfg.Hardening.Mode = mode
	r.set = endpoints.New(cfg, garden.Garden, garden, logr.Discard())
	r.Guard, err = guard.New(guard.Options{URL: url, Namespace: namespace}, connection, r.set, logr.Discard())
	rig.Must(s.t, err)
	r.Pause, r.Overlap = 50*time.Millisecond, overlap
	ctx, stop := context.WithCancel(s.t.Context())
	r.stop = stop
	go garden.Run(ctx)
	go r.Run(ctx)
	r.awaitLooks(s.t, 2)
	return r
}

func (r *replica) awaitLooks(t *testing.T, more int32) {
	from := r.looks.Load()
	rig.Eventually(t, "the replica looks at the registration", func() bool { return r.looks.Load() >= from+more })
}

func TestReplicas(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	url := "https://" + listener.Addr().String()

	t.Run("of two versions, the later one writes the registration", func(t *testing.T) {
		old := s.startReplica(url, "", time.Hour)
		defer old.stop()
		newer := s.startReplica(url, hardening.Enforce, time.Hour)
		defer newer.stop()
		settled := s.registration()
		old.awaitLooks(t, 10)
		if now := s.registration(); now.ResourceVersion != settled.ResourceVersion ||
			now.Annotations[endpoints.DescriptionKey] != newer.set.Describe() {
			t.Errorf("from %s to %s, with %v", settled.ResourceVersion, now.ResourceVersion, now.Annotations)
		}
	})

	t.Run("the earlier one takes over when the later one has gone", func(t *testing.T) {
		old := s.startReplica(url, "", 100*time.Millisecond)
		defer old.stop()
		s.startReplica(url, hardening.Enforce, time.Hour).stop()
		rig.Eventually(t, "it writes", func() bool {
			return s.registration().Annotations[endpoints.DescriptionKey] == old.set.Describe()
		})
	})

	t.Run("deleting the Secret renews the CA without a failed call", func(t *testing.T) {
		replicas := []*replica{s.startReplica(url, "", 3*time.Second), s.startReplica(url, "", 3*time.Second)}
		var calls atomic.Int32
		server := &http.Server{Handler: replicas[0].set.PolicyHandler(), TLSConfig: &tls.Config{
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				return replicas[calls.Add(1)%2].GetCertificate(hello)
			}}}
		server.SetKeepAlivesEnabled(false)
		go func() { _ = server.ServeTLS(listener, "", "") }() // the calls tell
		defer server.Close()
		rig.Eventually(t, "the guard stops a seed", s.isStopped)
		first := s.registration().Webhooks[0].ClientConfig.CABundle
		s.Delete(t, gardener.Secrets, namespace, endpoints.GuardName)
		rig.Eventually(t, "only another CA is trusted", func() bool {
			if !s.isStopped() {
				t.Fatal("a call failed: ", s.attempt())
			}
			bundle := s.registration().Webhooks[0].ClientConfig.CABundle
			_, others := pem.Decode(bundle)
			return len(others) == 0 && !slices.Equal(bundle, first)
		})
	})
}

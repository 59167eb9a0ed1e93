package guard

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

func stepped(t *testing.T, k keys, host string, isSettled bool, after time.Duration, want string) keys {
	t.Helper()
	following, err := k.step(nil, host, isSettled, time.Now().Add(after))
	if got := strings.Join(slices.Sorted(maps.Keys(following)), " "); err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	return following
}

func TestACertificateIsTrustedBeforeAndAfterItIsServed(t *testing.T) {
	const late = lifetime * 3 / 4
	first := stepped(t, nil, "guard", false, 0, "tls.crt tls.key")
	stepped(t, first, "guard", true, lifetime/2, "")
	coming := stepped(t, first, "guard", true, late, "next.crt next.key tls.crt tls.key")
	stepped(t, coming, "guard", false, late, "")
	second := stepped(t, coming, "guard", true, late, "previous.crt tls.crt tls.key")
	stepped(t, second, "guard", false, late, "")
	last := stepped(t, second, "guard", true, late, "tls.crt tls.key")
	if !bytes.Equal(coming["tls.crt"], first.bundle()) || !bytes.Equal(second.bundle(), coming.bundle()) ||
		!bytes.Equal(last.bundle(), coming["next.crt"]) {
		t.Error("a step leaves a gap")
	}
}

func TestACertificateThatCannotServeIsReplacedAtOnce(t *testing.T) {
	first := stepped(t, nil, "guard", false, 0, "tls.crt tls.key")
	stepped(t, keys{"tls.crt": first["tls.crt"], "tls.key": []byte("broken")}, "guard", false, 0, "tls.crt tls.key")
	stepped(t, first, "guard", false, 2*lifetime, "previous.crt tls.crt tls.key")
	moved := stepped(t, first, "10.0.0.1", false, 0, "previous.crt tls.crt tls.key")
	stepped(t, moved, "guard", false, 0, "")
	stepped(t, moved, "10.0.0.1", false, 0, "")
}

// oneSecret is a garden with only the guard's Secret.
type oneSecret struct {
	coreclient.CoreV1Interface
	coreclient.SecretInterface
	data keys
}

func (s *oneSecret) Secrets(string) coreclient.SecretInterface { return s }

func (s *oneSecret) Get(context.Context, string, metav1.GetOptions) (*corev1.Secret, error) {
	return &corev1.Secret{Data: s.data}, nil
}

func (s *oneSecret) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (*corev1.Secret, error) {
	s.data = secret.Data
	return secret, nil
}

func TestEveryReplicaServesTheNewCertificateWhileTheOldIsStillTrusted(t *testing.T) {
	first := stepped(t, nil, "guard", false, 0, "tls.crt tls.key")
	coming := stepped(t, first, "guard", true, lifetime*3/4, "next.crt next.key tls.crt tls.key")
	garden := &oneSecret{data: coming}
	for range 2 { // the first replica takes the step, and the second finds it taken
		g := &Guard{Overlap: time.Hour, host: "guard", core: garden, keys: coming,
			trustedSince: time.Now().Add(-2 * time.Hour)}
		for range 3 {
			if err := g.keepCertificate(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if served := g.served.Load(); served == nil || !served.Leaf.Equal(coming.load(next).Leaf) ||
			!bytes.Equal(garden.data["previous.crt"], first["tls.crt"]) {
			t.Fatalf("the step was skipped or missed: %v", slices.Sorted(maps.Keys(garden.data)))
		}
	}
}

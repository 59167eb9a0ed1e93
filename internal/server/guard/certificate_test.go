package guard

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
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

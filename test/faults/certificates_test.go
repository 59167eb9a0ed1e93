package faults_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/test/internal/rig"
)

// issue gives a pair that its expiry identifies.
func issue(t *testing.T, lifetime time.Duration) (certs.Pair, time.Time) {
	expiry := time.Now().Add(lifetime).Truncate(time.Second)
	pair, err := certs.Issue(expiry, "127.0.0.1")
	rig.Must(t, err)
	return pair, expiry
}

// servedExpiry fails unless a certificate is served, trusted or not.
func (s *scene) servedExpiry() time.Time {
	s.t.Helper()
	_, err := tls.Dial("tcp", strings.TrimPrefix(s.URL, "https://"), &tls.Config{RootCAs: x509.NewCertPool()})
	untrusted, served := errors.AsType[*tls.CertificateVerificationError](err)
	if !served {
		s.t.Fatalf("no certificate is served: %v", err)
	}
	return untrusted.UnverifiedCertificates[0].NotAfter
}

func (s *scene) awaitServed(expiry time.Time) {
	s.t.Helper()
	rig.Eventually(s.t, "the certificate is served, and its expiry reported", func() bool {
		reported, _ := s.Metric(s.t, prefix+"certificate_expiry_timestamp_seconds")
		return s.servedExpiry().Equal(expiry) && int64(reported) == expiry.Unix()
	})
}

// mount changes a Secret volume as the kubelet does: it swaps the link ..data, and removes what that pointed to.
func mount(t *testing.T, volume string, pair certs.Pair) {
	folder, err := os.MkdirTemp(volume, "..version")
	rig.Must(t, err)
	rig.Must(t, pair.Write(folder))
	data := filepath.Join(volume, "..data")
	previous, firstMount := os.Readlink(data)
	rig.Must(t, os.Symlink(filepath.Base(folder), data+"_tmp"))
	rig.Must(t, os.Rename(data+"_tmp", data))
	if firstMount == nil {
		rig.Must(t, os.RemoveAll(filepath.Join(volume, previous)))
		return
	}
	for _, name := range []string{"tls.crt", "tls.key"} {
		rig.Must(t, os.Symlink(filepath.Join("..data", name), filepath.Join(volume, name)))
	}
}

func TestCertificatesInASecretVolumeAreSwapped(t *testing.T) {
	s := newScene(t)
	volume := t.TempDir()
	mount(t, volume, s.Certificate)
	s.Section("server", "webhooks", "tls")["serverCertDir"] = volume
	s.run().is(true, readsCloud("$home"))
	for days := range 3 {
		pair, expiry := issue(t, time.Duration(days+2)*24*time.Hour)
		mount(t, volume, pair)
		s.awaitServed(expiry)
	}
	s.is(true, readsCloud("$home")) // on the first connection: the client trusts no later certificate
}

func TestTheLastGoodCertificateIsKept(t *testing.T) {
	other, _ := issue(t, time.Hour)
	for name, damage := range map[string]func(folder string) error{
		"gone":         os.RemoveAll,
		"half written": func(folder string) error { return os.Truncate(filepath.Join(folder, "tls.crt"), 100) },
		"without its key": func(folder string) error {
			return os.WriteFile(filepath.Join(folder, "tls.crt"), other.Certificate, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).run()
			good := s.servedExpiry()
			rig.Must(t, damage(s.CertDir))
			s.awaitLog(`"level":"error"`, "certificate")
			if !s.servedExpiry().Equal(good) || !s.passes("/readyz") {
				t.Error("the last good certificate is not served, or the server is not ready")
			}
			pair, expiry := issue(t, 48*time.Hour)
			rig.Must(t, pair.Write(s.CertDir))
			s.awaitServed(expiry)
		})
	}
}

func TestAnExpiredCertificateShows(t *testing.T) {
	for name, lifetime := range map[string]time.Duration{"before the start": -48 * time.Hour,
		"while it is served": 5 * time.Second} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			pair, expiry := issue(t, lifetime)
			rig.Must(t, pair.Write(s.CertDir))
			s.run().awaitServed(expiry)
			s.awaitLog(`"level":"error"`, "has expired", s.CertDir)
			if time.Now().Before(expiry) {
				t.Error("a valid certificate is called expired")
			}
			pair, expiry = issue(t, time.Hour)
			rig.Must(t, pair.Write(s.CertDir))
			s.awaitServed(expiry)
			if lines := s.logged("has expired"); lines != 1 {
				t.Errorf("the expiry is logged %d times", lines)
			}
		})
	}
}

package certs_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/garden-admission/certs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func issue(t *testing.T, notAfter time.Time, hosts ...string) (certs.Pair, *x509.Certificate) {
	t.Helper()
	pair, err := certs.Issue(notAfter, hosts...)
	must(t, err)
	parsed, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	must(t, err)
	return pair, parsed.Leaf
}

func load(folder string, log logr.Logger) (*certs.Watcher, error) {
	return certs.Load(filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key"), log)
}

func run(t *testing.T, watcher *certs.Watcher) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		watcher.Run(t.Context())
	}()
	t.Cleanup(func() { <-stopped })
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	must(t, wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 2*time.Minute, true,
		func(context.Context) (bool, error) { return holds(), nil }))
}

func TestACertificateHoldsForItsHostsUntilItExpires(t *testing.T) {
	for _, lifetime := range []time.Duration{time.Hour, -48 * time.Hour} {
		notAfter := time.Now().Add(lifetime)
		_, leaf := issue(t, notAfter, "webhooks.garden.svc", "127.0.0.1", "::1")
		roots := x509.NewCertPool()
		roots.AddCert(leaf)
		for host, covered := range map[string]bool{"webhooks.garden.svc": true, "127.0.0.1": true, "::1": true,
			"other.garden.svc": false} {
			for offset, valid := range map[time.Duration]bool{-time.Minute: true, time.Minute: false} {
				_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: notAfter.Add(offset)})
				if (err == nil) != (covered && valid) {
					t.Errorf("lifetime %v, %s at %v from the expiry: %v", lifetime, host, offset, err)
				}
			}
		}
	}
}

func TestIssueNeedsAHost(t *testing.T) {
	if _, err := certs.Issue(time.Now().Add(time.Hour)); err == nil {
		t.Error("a certificate for nobody was issued")
	}
}

func TestAWrittenKeyIsTheOwnersAlone(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	first, _ := issue(t, time.Now(), "localhost")
	second, _ := issue(t, time.Now(), "localhost")
	key := filepath.Join(folder, "tls.key")
	for _, pair := range []certs.Pair{first, second} {
		must(t, pair.Write(folder))
		info, err := os.Stat(key)
		must(t, err)
		content, err := os.ReadFile(key)
		must(t, err)
		if info.Mode().Perm() != 0o600 || !bytes.Equal(content, pair.Key) {
			t.Errorf("the key has the mode %v, or is not the pair's", info.Mode())
		}
		must(t, os.Chmod(key, 0o644)) // the next key must not inherit this
	}
}

func TestLoadNamesTheFilesAndQuotesNoKey(t *testing.T) {
	good, _ := issue(t, time.Now(), "localhost")
	other, _ := issue(t, time.Now(), "localhost")
	for name, pair := range map[string]certs.Pair{
		"empty": {}, "swapped": {Certificate: good.Key, Key: good.Certificate}, "mismatched": {Certificate: other.Certificate,
			Key: good.Key},
	} {
		folder := t.TempDir()
		must(t, pair.Write(folder))
		if _, err := load(folder, logr.Discard()); err == nil || !strings.Contains(err.Error(), folder) ||
			strings.Contains(err.Error(), string(good.Key[30:60])) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestFilesThatAreGoneWhenWatchingBeginsArePickedUp(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	first, firstLeaf := issue(t, time.Now().Add(time.Hour), "localhost")
	must(t, first.Write(folder))
	var complaints atomic.Int32
	watcher, err := load(folder, funcr.New(func(_, _ string) { complaints.Add(1) }, funcr.Options{}))
	must(t, err)
	must(t, os.RemoveAll(folder))
	run(t, watcher)
	eventually(t, func() bool { return complaints.Load() > 0 })
	if served, err := watcher.GetCertificate(nil); err != nil || !served.Leaf.Equal(firstLeaf) {
		t.Errorf("the last good pair is not served: %v", err)
	}
	second, secondLeaf := issue(t, time.Now().Add(2*time.Hour), "localhost")
	must(t, second.Write(folder))
	eventually(t, func() bool { return watcher.NotAfter().Equal(secondLeaf.NotAfter) })
}

func TestEachExpiredCertificateIsLogged(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	first, _ := issue(t, time.Now().Add(-2*time.Hour), "localhost")
	must(t, first.Write(folder))
	var complaints atomic.Int32
	watcher, err := load(folder, funcr.New(func(_, line string) {
		complaints.Add(int32(strings.Count(line, "has expired")))
	}, funcr.Options{}))
	must(t, err)
	run(t, watcher)
	eventually(t, func() bool { return complaints.Load() == 1 })
	second, _ := issue(t, time.Now().Add(-time.Hour), "localhost")
	must(t, second.Write(folder))
	eventually(t, func() bool { return complaints.Load() == 2 })
}

func TestANewChainUnderTheSameLeafIsServed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	pair, _ := issue(t, time.Now().Add(time.Hour), "localhost")
	intermediate, _ := issue(t, time.Now().Add(time.Hour), "intermediate")
	must(t, pair.Write(folder))
	watcher, err := load(folder, logr.Discard())
	must(t, err)
	run(t, watcher)
	pair.Certificate = append(pair.Certificate, intermediate.Certificate...)
	must(t, pair.Write(folder))
	eventually(t, func() bool {
		served, err := watcher.GetCertificate(nil)
		return err == nil && len(served.Certificate) == 2
	})
}

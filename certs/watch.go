package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"example.com/garden-admission/internal/telemetry"
)

// Watcher serves the last good pair of two files. It reloads them on file events and every 10 seconds.
type Watcher struct {
	files         *certwatcher.CertWatcher
	path, keyPath string
	// reread is the pair as Run last read it, because files misses a new chain under the same leaf.
	reread atomic.Pointer[tls.Certificate]
	log    logr.Logger
}

// Load reads the pair. It may have expired: serving it lets clients say so, and lets a new one be picked up.
func Load(certificatePath, keyPath string, log logr.Logger) (*Watcher, error) {
	files, err := certwatcher.New(certificatePath, keyPath)
	if err != nil {
		return nil, fmt.Errorf("loading the certificate %s with the key %s: %w", certificatePath, keyPath, err)
	}
	w := &Watcher{files: files, path: certificatePath, keyPath: keyPath, log: log}
	telemetry.CertificateExpiry.Set(float64(w.NotAfter().Unix()))
	return w, nil
}

// GetCertificate is for tls.Config.
func (w *Watcher) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	watched, err := w.files.GetCertificate(hello)
	if reread := w.reread.Load(); reread != nil && reread.Leaf.Equal(watched.Leaf) {
		return reread, err
	}
	return watched, err
}

// NotAfter is when the certificate that is being served expires.
func (w *Watcher) NotAfter() time.Time {
	certificate, _ := w.files.GetCertificate(nil) // it never fails
	return certificate.Leaf.NotAfter
}

// Run reloads the pair and reports its expiry until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() {
		// Start gives up if the files are gone just then.
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := w.files.Start(ctx); err != nil && ctx.Err() == nil {
				w.log.Error(err, "The certificate's files cannot be watched; retrying")
			}
		}, time.Second)
	})
	var lastComplaint, complainedOf time.Time
	wait.UntilWithContext(ctx, func(context.Context) {
		if pair, err := tls.LoadX509KeyPair(w.path, w.keyPath); err == nil { // files reports a bad one
			w.reread.Store(&pair)
		}
		notAfter := w.NotAfter()
		telemetry.CertificateExpiry.Set(float64(notAfter.Unix()))
		if time.Now().After(notAfter) && (!notAfter.Equal(complainedOf) || time.Since(lastComplaint) > 10*time.Minute) {
			lastComplaint, complainedOf = time.Now(), notAfter
			w.log.Error(errors.New("the serving certificate has expired"), "Callers will refuse to connect", "path", w.path,
				"notAfter", notAfter)
		}
	}, 2*time.Second)
}

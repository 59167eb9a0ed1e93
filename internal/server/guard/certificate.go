package guard

import (
	"context"
	"crypto/tls"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/telemetry"
)

const lifetime = 365 * 24 * time.Hour

// keys is the Secret's data. Each certificate is its own CA. A renewal takes three steps, with an overlap between them:
// the next certificate is trusted, then it is served, and then the previous one is no longer trusted.
type keys map[string][]byte

const current, next, previous = "tls", "next", "previous"

func (k keys) bundle() []byte {
	return slices.Concat(k[previous+".crt"], k[current+".crt"], k[next+".crt"])
}

// equal tells the steps of a renewal apart, of which two have the same bundle.
func (k keys) equal(other keys) bool { return maps.EqualFunc(k, other, slices.Equal) }

func (k keys) pair(name string) certs.Pair {
	return certs.Pair{Certificate: k[name+".crt"], Key: k[name+".key"]}
}

// load gives nil for a pair that is absent or broken.
func (k keys) load(name string) *tls.Certificate {
	loaded, err := tls.X509KeyPair(k[name+".crt"], k[name+".key"])
	if err != nil {
		return nil
	}
	return &loaded
}

func keysOf(previousCertificate []byte, served, coming certs.Pair) keys {
	k := keys{previous + ".crt": previousCertificate, current + ".crt": served.Certificate, current + ".key": served.Key,
		next + ".crt": coming.Certificate, next + ".key": coming.Key}
	maps.DeleteFunc(k, func(_ string, value []byte) bool { return len(value) == 0 })
	return k
}

// step gives the keys that follow the stored ones, or nil if those are in order. A replica that finds none stored
// renews those that it has, so deleting the Secret is a renewal without a gap.
func (k keys) step(own keys, host string, isSettled bool, now time.Time) (keys, error) {
	isLost := k.load(current) == nil
	if isLost {
		k = keysOf(own[previous+".crt"], own.pair(current), certs.Pair{})
	}
	served, hosts := k.load(current), []string{host}
	if served != nil { // other replicas may still be reached by an earlier URL
		hosts = append(hosts, served.Leaf.DNSNames...)
		for _, address := range served.Leaf.IPAddresses {
			hosts = append(hosts, address.String())
		}
		slices.Sort(hosts)
	}
	issue := func() (certs.Pair, error) { return certs.Issue(now.Add(lifetime), slices.Compact(hosts)...) }
	switch hasNext := k.load(next) != nil; {
	case served == nil || now.After(served.Leaf.NotAfter) || served.Leaf.VerifyHostname(host) != nil:
		issued, err := issue()
		return keysOf(k[current+".crt"], issued, certs.Pair{}), err
	case !hasNext && (isLost || served.Leaf.NotAfter.Sub(now) < lifetime/3):
		issued, err := issue()
		return keysOf(k[previous+".crt"], k.pair(current), issued), err
	case isSettled && hasNext:
		return keysOf(k[current+".crt"], k.pair(next), certs.Pair{}), nil
	case isSettled && k[previous+".crt"] != nil:
		return keysOf(nil, k.pair(current), certs.Pair{}), nil
	}
	return nil, nil
}

func (g *Guard) keepCertificate(ctx context.Context) error {
	secrets := g.core.Secrets(g.Namespace)
	secret, err := secrets.Get(ctx, endpoints.GuardName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) { // empty, so that one replica wins the update
		secret, err = secrets.Apply(ctx, coreapply.Secret(endpoints.GuardName, g.Namespace), applying)
	}
	if err != nil {
		return err
	}
	stored := keys(secret.Data)
	isSettled := stored.equal(g.keys) && !g.trustedSince.IsZero() && time.Since(g.trustedSince) > g.Overlap
	if secret.Data, err = stored.step(g.keys, g.host, isSettled, time.Now()); err != nil {
		return err
	}
	if secret.Data != nil {
		if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
			return g.keepCertificate(ctx)
		} else if err != nil {
			return err
		}
		stored = secret.Data
		g.log.Info("The certificates have changed", "keys", slices.Sorted(maps.Keys(stored)))
	}
	if !stored.equal(g.keys) {
		served := stored.load(current)
		g.keys, g.trustedSince = stored, time.Time{}
		g.served.Store(served)
		telemetry.CertificateExpiry.Set(float64(served.Leaf.NotAfter.Unix()))
	}
	return nil
}

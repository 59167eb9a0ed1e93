package apiserver

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// renewalMargin is how long before its end a certificate is replaced, if the CA can issue a longer one.
const renewalMargin = 30 * 24 * time.Hour

// keyPair is PEM.
type keyPair struct{ certificate, key []byte }

// authority signs the server's certificate.
type authority struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
	bundle      []byte
}

func parseAuthority(data map[string][]byte, now time.Time) (authority, error) {
	// The messages of crypto/tls are left out, since they quote parts of their input.
	pair, err := tls.X509KeyPair(data["ca.crt"], data["ca.key"])
	if err != nil {
		return authority{}, errors.New("ca.crt and ca.key are not a PEM certificate and its key")
	}
	if !pair.Leaf.IsCA {
		return authority{}, errors.New("ca.crt is not the certificate of a CA")
	}
	if now.Before(pair.Leaf.NotBefore) || now.After(pair.Leaf.NotAfter) {
		return authority{}, fmt.Errorf("ca.crt is valid only from %s to %s", pair.Leaf.NotBefore.Format(time.RFC3339),
			pair.Leaf.NotAfter.Format(time.RFC3339))
	}
	trusted, err := certutil.ParseCertsPEM(data[bundleKey])
	if err != nil || !slices.ContainsFunc(trusted, pair.Leaf.Equal) {
		return authority{}, errors.New(bundleKey + " does not hold ca.crt, so the virtual cluster would not trust the server")
	}
	// The bundle is published in the APIServices.
	if _, err := keyutil.ParsePrivateKeyPEM(data[bundleKey]); err == nil {
		return authority{}, errors.New(bundleKey + " holds a private key")
	}
	return authority{certificate: pair.Leaf, key: pair.PrivateKey, bundle: data[bundleKey]}, nil
}

func serverNames(namespace string) []string {
	names := []string{name}
	for _, n := range slices.Compact([]string{namespace, virtualNamespace}) {
		names = append(names, name+"."+n, name+"."+n+".svc", name+"."+n+".svc.cluster.local")
	}
	return names
}

// issue makes a certificate that lasts as long as the CA, since nothing renews it between two runs.
func (a authority) issue(namespace string, now time.Time) (keyPair, error) {
	key, keyPEM, err := generateRSAKey(3072)
	if err != nil {
		return keyPair{}, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		DNSNames:              serverNames(namespace),
		NotBefore:             now.Add(-time.Hour), // Clocks differ.
		NotAfter:              a.certificate.NotAfter,
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}, a.certificate, key.Public(), a.key)
	if err != nil {
		return keyPair{}, fmt.Errorf("signing the server certificate: %w", err)
	}
	issued := keyPair{certificate: encodeCertificate(signed), key: keyPEM}
	if err := a.verify(issued, namespace, now); err != nil {
		return keyPair{}, fmt.Errorf("secret %q cannot sign a usable server certificate: %w", caName, err)
	}
	return issued, nil
}

// verify returns why the pair should not be served, if there is a reason.
func (a authority) verify(candidate keyPair, namespace string, now time.Time) error {
	pair, err := tls.X509KeyPair(candidate.certificate, candidate.key)
	if err != nil {
		return err
	}
	if end := pair.Leaf.NotAfter; end.Before(now.Add(renewalMargin)) && end.Before(a.certificate.NotAfter) {
		return errors.New("it expires soon")
	}
	if !slices.Equal(pair.Leaf.DNSNames, serverNames(namespace)) {
		return errors.New("it has other names")
	}
	roots := x509.NewCertPool()
	roots.AddCert(a.certificate)
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now})
	return err
}

func generateRSAKey(bits int) (*rsa.PrivateKey, []byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	return key, encoded, err
}

// transitionalBundle is the union of both bundles, or nil if wanted has every certificate of live.
func transitionalBundle(live, wanted []byte) []byte {
	// A live bundle that does not parse trusts nothing, so it can be replaced.
	union, _ := certutil.ParseCertsPEM(live)
	next, _ := certutil.ParseCertsPEM(wanted)
	if !slices.ContainsFunc(union, func(c *x509.Certificate) bool { return !slices.ContainsFunc(next, c.Equal) }) {
		return nil
	}
	for _, certificate := range next {
		if !slices.ContainsFunc(union, certificate.Equal) {
			union = append(union, certificate)
		}
	}
	encoded, _ := certutil.EncodeCertificates(union...) // it writes to memory
	return encoded
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}

package gardener

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
)

// CSRSpec is the part of a CertificateSigningRequest's spec that says whom the certificate is for.
type CSRSpec struct {
	Request  []byte   `json:"request"`
	Usages   []string `json:"usages"`
	Username string   `json:"username"`
}

func (spec CSRSpec) parse() (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(spec.Request)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, errors.New("spec.request does not start with a PEM block of type CERTIFICATE REQUEST")
	}
	csr, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, errors.New("spec.request does not hold a PKCS #10 request")
	}
	return csr, nil
}

// Client gives the client that the certificate would stand for, whatever else the request holds.
func (spec CSRSpec) Client() (Client, bool) {
	csr, err := spec.parse()
	if err != nil {
		return Client{}, false
	}
	return AnyClient(csr.Subject.CommonName, csr.Subject.Organization)
}

// Subject gives the Seed or Shoot whose gardenlet the request would certify. The resource is nil for any other request.
func (spec CSRSpec) Subject() (*Resource, Key, error) {
	csr, err := spec.parse()
	if err != nil {
		return nil, Key{}, err
	}
	usages := slices.Compact(slices.Sorted(slices.Values(spec.Usages)))
	if len(csr.DNSNames)+len(csr.EmailAddresses)+len(csr.IPAddresses) > 0 || len(csr.Subject.Organization) != 1 ||
		!slices.Equal(usages, []string{"client auth", "digital signature", "key encipherment"}) {
		return nil, Key{}, nil
	}
	switch csr.Subject.Organization[0] {
	case SeedsGroup:
		if seed, found := strings.CutPrefix(csr.Subject.CommonName, SeedUserPrefix); found {
			return Seeds, Key{Name: seed}, nil
		}
	case ShootsGroup:
		if shoot, found := cutPair(csr.Subject.CommonName, ShootUserPrefix); found && shoot.Namespace != "" &&
			shoot.Name != "" {
			return Shoots, shoot, nil
		}
	}
	return nil, Key{}, nil
}

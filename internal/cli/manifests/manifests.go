// Package manifests writes what kube-apiserver needs in order to call the server. All of it comes from the endpoint
// table.
package manifests

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/config"
)

// Name is that of the Service and of both webhook configurations.
const Name = "gardener-admission-controller"

// Server says where kube-apiserver finds the server.
type Server struct {
	// Namespace holds the Service.
	Namespace string
	// URL, if set, is called instead of the Service's DNS name.
	URL string
	// ByService makes admission webhooks refer to the Service, for a server in the garden cluster itself.
	ByService bool
	// CABundle is PEM. Without it kube-apiserver uses its system's roots.
	CABundle []byte
}

// Validate refuses what kube-apiserver would refuse, or could never call.
func (s Server) Validate() error { return config.ValidateAddress(s.Namespace, s.url("")) }

func (s Server) url(path string) string {
	if s.URL == "" {
		return "https://" + Name + "." + s.Namespace + path
	}
	return strings.TrimRight(s.URL, "/") + path
}

// Certificates keeps only the certificates of a PEM file, so that a key beside them is never printed.
func Certificates(text []byte) ([]byte, error) {
	certificates, err := certutil.ParseCertsPEM(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("it holds no PEM certificate, or a broken one: %w", err)
	}
	return certutil.EncodeCertificates(certificates...)
}

func Print(out io.Writer, objects ...any) error {
	documents := make([]string, len(objects))
	for i, object := range objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		documents[i] = string(text)
	}
	_, err := io.WriteString(out, strings.Join(documents, "---\n"))
	return err
}

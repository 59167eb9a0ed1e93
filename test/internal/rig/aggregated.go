package rig

import (
	"bytes"
	"crypto"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/garden-admission/internal/gardener"
)

// StartGardenWith starts a garden in which the given gardener-apiserver serves Gardener's kinds, in place of CRDs.
func StartGardenWith(t testing.TB, gardenerAPIServer string, configure ...func(*envtest.Arguments)) *Garden {
	t.Helper()
	folder := t.TempDir()
	certFile, keyFile := writeFrontProxyPair(t, folder)
	g := startGarden(t, &envtest.Environment{}, append(configure, func(flags *envtest.Arguments) {
		flags.Set("proxy-client-cert-file", certFile).Set("proxy-client-key-file", keyFile).
			Set("requestheader-client-ca-file", certFile).Set("requestheader-allowed-names", "front-proxy").
			Set("requestheader-username-headers", "X-Remote-User").Set("requestheader-group-headers", "X-Remote-Group").
			Set("requestheader-extra-headers-prefix", "X-Remote-Extra-")
	})...)
	Eventually(t, "kube-apiserver publishes its front proxy's settings", func() bool {
		settings := Object(gardener.ConfigMaps, "kube-system", "extension-apiserver-authentication")
		return g.Admin.Get(t.Context(), client.ObjectKeyFromObject(settings), settings) == nil
	})

	_, kubeconfig := g.AddUser(t, "gardener-apiserver", "system:masters")
	port := FreePort(t)
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), gardenerAPIServer, "--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--tls-cert-file="+certFile, "--tls-private-key-file="+keyFile, // any will do, as kube-apiserver verifies none
		"--etcd-servers="+g.Env.ControlPlane.Etcd.URL.String(), "--cluster-identity=test", "--kubeconfig="+kubeconfig,
		"--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig)
	command.Stdout, command.Stderr = &log, &log
	Must(t, command.Start())
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // it is killed when the test ends
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	g.Put(t, YAML(`{apiVersion: v1, kind: Service, metadata: {namespace: default, name: gardener-apiserver},
  spec: {type: ExternalName, externalName: localhost}}`))
	for _, r := range gardener.Resources {
		if !IsGardeners(r) {
			continue
		}
		Must(t, client.IgnoreAlreadyExists(g.Admin.Create(t.Context(), Objects(t, YAML(fmt.Sprintf(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: %[1]s.%[2]s}
spec: {version: %[1]s, group: %[2]s, groupPriorityMinimum: 10000, versionPriority: 20, insecureSkipTLSVerify: true,
  service: {namespace: default, name: gardener-apiserver, port: %[3]d}}`, r.Version, r.Group, port)))[0])))
	}
	Eventually(t, "gardener-apiserver serves all its groups", func() bool {
		select {
		case <-exited:
			t.Fatalf("gardener-apiserver has exited:\n%s", log.Bytes()[max(0, log.Len()-3000):])
		default:
		}
		_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(g.Env.Config).ServerGroupsAndResources()
		return err == nil && !slices.ContainsFunc(gardener.Resources, func(r *gardener.Resource) bool {
			return !slices.ContainsFunc(lists, func(l *metav1.APIResourceList) bool {
				return l.GroupVersion == r.APIVersion() && len(l.APIResources) > 0
			})
		})
	})
	return g
}

// IsGardeners tells the resources of gardener-apiserver from those of kube-apiserver.
func IsGardeners(resource *gardener.Resource) bool {
	return strings.HasSuffix(resource.Group, ".gardener.cloud")
}

// writeFrontProxyPair writes the client certificate by which gardener-apiserver knows kube-apiserver.
func writeFrontProxyPair(t testing.TB, folder string) (certFile, keyFile string) {
	certFile, keyFile = filepath.Join(folder, "front-proxy.crt"), filepath.Join(folder, "front-proxy.key")
	keyPEM, _, err := keyutil.LoadOrGenerateKeyFile(keyFile)
	Must(t, err)
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	Must(t, err)
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "front-proxy"}, key.(crypto.Signer))
	Must(t, err)
	certPEM, err := cert.EncodeCertificates(certificate)
	Must(t, err)
	Must(t, cert.WriteCert(certFile, certPEM))
	return certFile, keyFile
}

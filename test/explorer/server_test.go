package explorer

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.com/garden-admission/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestTheDemoServesBothPagesToLoopbackNamesOnly(t *testing.T) {
	command := exec.Command(rig.Binary(t), "demo")
	command.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	out, err := command.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	example := regexp.MustCompile(`--cacert '([^']+)'.* (https://[^/]+)`)
	var found []string
	for lines := bufio.NewScanner(out); found == nil && lines.Scan(); {
		found = example.FindStringSubmatch(lines.Text())
	}
	if found == nil {
		t.Fatal("the demo printed no request")
	}
	certificate, err := os.ReadFile(found[1])
	rig.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	for _, path := range []string{"/debug/resource-dependency-graph", "/debug/resource-dependency-graph-shoot"} {
		for host, want := range map[string]int{strings.TrimPrefix(found[2], "https://"): http.StatusOK,
			"example.org": http.StatusForbidden} {
			request, err := http.NewRequest(http.MethodGet, found[2]+path, nil)
			rig.Must(t, err)
			request.Host = host
			response, err := client.Do(request)
			rig.Must(t, err)
			response.Body.Close()
			if response.StatusCode != want {
				t.Errorf("%s for the host %s: status %d, want %d", path, host, response.StatusCode, want)
			}
		}
	}
}

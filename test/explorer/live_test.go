package explorer

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/rig"
)

const graphPath = "/debug/resource-dependency-graph"

// startUI gives the URL that the command prints.
func startUI(t *testing.T, arguments ...string) string {
	command := exec.Command(rig.Binary(t), append([]string{"ui"}, arguments...)...)
	out, err := command.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	rig.Must(t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "Serving on "))
}

func TestThePagesFollowALiveGarden(t *testing.T) {
	garden := rig.StartGarden(t)
	garden.Put(t, sample.Garden())
	garden.Put(t, rig.YAML("{apiVersion: v1, kind: Secret, metadata: {name: moving, namespace: garden-shop}, "+
		"stringData: {password: hunter2}}"))
	garden.AwaitCaches(t)
	server := rig.NewServer(t, garden.Kubeconfig)
	server.Section("server")["enableDebugHandlers"] = true
	server.Start(t).WaitReady(t)
	sites := map[string]string{"the server": server.URL + graphPath, "ui": startUI(t, "--kubeconfig", garden.Kubeconfig)}

	// shows waits for each text, or for its absence if it starts with "!".
	shows := func(query string, texts ...string) {
		t.Helper()
		for name, site := range sites {
			rig.Eventually(t, fmt.Sprintf("%s shows %q for %s", name, texts, query), func() bool {
				status, page := server.Get(site + query)
				if strings.Contains(page, "hunter2") || strings.Contains(page, "aHVudGVyMg") {
					t.Fatalf("%s shows a Secret's value for %s", name, query)
				}
				for _, text := range texts {
					if bare, unwanted := strings.CutPrefix(text, "!"); strings.Contains(page, bare) == unwanted {
						return false
					}
				}
				return status == http.StatusOK
			})
		}
	}
	const (
		secret   = "?kind=Secret&namespace=garden-shop&name=moving"
		question = "?seed=gcp-us&verb=get&resource=secrets&namespace=garden-shop&name=moving"
		shoot    = `{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {name: mover, namespace: garden-shop},
			spec: {seedName: %s, resources: [{name: r, resourceRef: {apiVersion: v1, kind: Secret, name: moving}}]}}`
	)
	shows("", "6 Shoots", "!still being loaded")
	shows("-shoot?reach=garden-shop/edge", "edge-credentials")

	garden.Put(t, rig.YAML(fmt.Sprintf(shoot, "gcp-us")))
	shows("?q=movng", "near miss", ">moving<")
	shows(secret, "seed=gcp-us", "!seed=aws-eu")
	shows(question, "path-found")
	shows("?reach=gcp-us&kind=Secret", "garden-shop/moving")

	garden.Put(t, rig.YAML(fmt.Sprintf(shoot, "aws-eu-2")))
	shows(secret, "seed=aws-eu-2&", "seed=aws-eu&", "!seed=gcp-us")
	shows(question, "Refused", "No path leads from")
	shows("?reach=gcp-us&kind=Secret", "!garden-shop/moving")
	shows("?reach=aws-eu&kind=Secret", "garden-shop/moving")

	garden.Delete(t, gardener.Shoots, "garden-shop", "mover")
	shows(secret, "0 Secrets")
	shows(question, "Refused", "No path leads from")

	for _, metric := range []string{"decisions_total", "hardening_findings_total"} {
		if count, _ := server.Metric(t, "gardener_admission_controller_"+metric); count > 0 {
			t.Errorf("questions count %v in %s", count, metric)
		}
	}
	plain := rig.NewServer(t, garden.Kubeconfig).Start(t).WaitReady(t)
	if status, _ := plain.Get(plain.URL + graphPath); status != http.StatusNotFound {
		t.Errorf("without enableDebugHandlers the page has status %d", status)
	}
}

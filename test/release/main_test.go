// Package release_test checks what is shipped: the image, the downloads, the chart, the manifests and the monitoring.
package release_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

const (
	name  = "gardener-admission-controller"
	chart = "config/chart"
	shop  = "garden-shop"
)

func TestMain(m *testing.M) { rig.Main(m) }

// try runs a program in the repository's root. Its error holds what the program wrote to stderr.
func try(program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	// Without --kubeconfig, helm must not find the user's cluster, nor talk to the one that a variable names.
	command.Env = []string{"KUBECONFIG=" + os.DevNull}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HELM_") && !strings.HasPrefix(variable, "KUBE") {
			command.Env = append(command.Env, variable)
		}
	}
	command.Dir, command.Stderr = controlplane.Root(), &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, &stderr)
	}
	return string(output), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := try(program, args...)
	rig.Must(t, err)
	return output
}

var findHelm = sync.OnceValues(func() (string, error) { return try("bash", "test/release/tool.sh", "helm") })

func helm(t *testing.T) string {
	t.Helper()
	path, err := findHelm()
	rig.Must(t, err)
	return strings.TrimSpace(path)
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	rig.Must(t, err)
	return content
}

func writeTemporary[Text string | []byte](t *testing.T, content Text) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	rig.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func object(t *testing.T, format string, values ...any) *unstructured.Unstructured {
	t.Helper()
	return rig.Objects(t, rig.YAML(fmt.Sprintf(format, values...)))[0]
}

// objects are manifests by Kind/name.
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, text string) objects {
	t.Helper()
	all := objects{}
	for _, o := range rig.Objects(t, rig.YAML(text)) {
		all[o.GetKind()+"/"+o.GetName()] = o
	}
	return all
}

// typed also refuses a field that the type does not have.
func typed[T any](t *testing.T, all objects, key string) *T {
	t.Helper()
	if all[key] == nil {
		t.Fatalf("there is no %s", key)
	}
	result := new(T)
	rig.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(all[key].Object, result, true))
	return result
}

// dryRunAs acts as a user, and stores nothing.
func dryRunAs(t *testing.T, garden *rig.Garden, user rig.User) client.Client {
	t.Helper()
	connection := rest.CopyConfig(garden.Env.Config)
	connection.Impersonate = rest.ImpersonationConfig{UserName: user.Username, Groups: user.Groups}
	c, err := client.New(connection, client.Options{DryRun: new(true), Mapper: garden.Admin.RESTMapper()})
	rig.Must(t, err)
	return c
}

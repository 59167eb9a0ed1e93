// Package api_test uses the public packages as another module would.
package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

const module = "example.com/garden-admission"

func goTool(t *testing.T, folder string, args ...string) string {
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = folder, os.Stderr
	output, err := command.Output()
	rig.Must(t, err)
	return string(output)
}

func TestAnotherModuleCanUseThePublicPackages(t *testing.T) {
	folder := t.TempDir()
	rig.Must(t, os.CopyFS(folder, os.DirFS("testdata")))
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(controlplane.Root(), name))
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(filepath.Join(folder, name), text, 0o600))
	}
	goTool(t, folder, "mod", "edit", "-module=example.org/consumer", "-require="+module+"@v0.0.0",
		"-replace="+module+"="+controlplane.Root())
	const want = "a: true\nb: false\nown rule: false\nreaches: true\ncertificate: true\n"
	if got := goTool(t, folder, "run", "."); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestOnlyFourPackagesArePublic(t *testing.T) {
	listed := goTool(t, controlplane.Root(), "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`,
		"./...")
	public := slices.DeleteFunc(strings.Fields(listed), func(path string) bool {
		return strings.Contains(path, "/internal/")
	})
	if want := []string{module + "/certs", module + "/pkg/admission", module + "/pkg/graph",
		module + "/pkg/handlers"}; !slices.Equal(public, want) {
		t.Errorf("public are %v", public)
	}
}

func TestTheServerImportsNothingOfTheInstaller(t *testing.T) {
	imports := goTool(t, controlplane.Root(), "list", "-deps", "./cmd/gardener-admission-controller")
	if !strings.Contains(imports, module+"/internal/server") || strings.Contains(imports, module+"/internal/install") {
		t.Errorf("the server imports\n%s", imports)
	}
}

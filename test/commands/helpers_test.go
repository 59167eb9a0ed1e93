// Package commands_test holds the operators' commands to the server's answers, and runs them as a user does.
package commands_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	rig.Main(m)
}

const configHeader = "apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1\nkind: " +
	"AdmissionControllerConfiguration\n"

// terminal is a scratch folder, with the binary on the path and a kubeconfig that names no garden.
type terminal struct {
	*testing.T
	folder string
}

func newTerminal(t *testing.T) terminal {
	term := terminal{t, t.TempDir()}
	term.write(".kubeconfig", "")
	return term
}

func (term terminal) write(name, content string) {
	rig.Must(term, os.WriteFile(filepath.Join(term.folder, name), []byte(content), 0o600))
}

func (term terminal) command(script string) *exec.Cmd {
	command := exec.Command("bash", "-c", `gac() { gardener-admission-controller "$@"; }`+"\n"+script)
	command.Dir = term.folder
	command.Env = []string{
		"PATH=" + filepath.Dir(rig.Binary(term)) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + term.folder, "KUBECONFIG=" + filepath.Join(term.folder, ".kubeconfig"),
	}
	return command
}

type outcome struct {
	stdout, stderr string
	code           int
}

// run runs a script, in which gac is short for the binary.
func (term terminal) run(script string) outcome {
	term.Helper()
	var stdout, stderr strings.Builder
	command := term.command(script)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		term.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// expect wants the code, and each text in the output, or not in it if the text starts with "!".
func (term terminal) expect(script string, code int, texts ...string) {
	term.Helper()
	got := term.run(script)
	output := got.stdout + got.stderr
	if got.code != code {
		term.Errorf("%s\nexits with %d, want %d:\n%s", script, got.code, code, output)
	}
	for _, text := range texts {
		if bare, unwanted := strings.CutPrefix(text, "!"); strings.Contains(output, bare) == unwanted {
			term.Errorf("%s\nwant %q:\n%s", script, text, output)
		}
	}
}

func (term terminal) decode(script string, target any) {
	term.Helper()
	got := term.run(script + " -o json")
	if err := json.Unmarshal([]byte(got.stdout), target); err != nil {
		term.Fatalf("%s: %v\n%s", script, err, got.stderr)
	}
}

func page(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(controlplane.Root(), "docs", name))
	rig.Must(t, err)
	return string(text)
}

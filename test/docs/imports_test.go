package docs_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the order of docs/architecture.md. A package imports only from its own folder and from later ones.
var layers = []string{
	"test", "hack", "cmd", "internal/install", "internal/cli", "internal/server", "internal/explorer",
	"internal/difference", "internal/query", "pkg/handlers", "internal/endpoints", "internal/source", "internal/state",
	"pkg/admission", "internal/protocol", "internal/config", "internal/hardening", "internal/gardener", "pkg/graph",
	"certs", "internal/decode", "internal/fair", "internal/telemetry", "internal/words",
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

func TestImportsPointDown(t *testing.T) {
	const module = "example.com/garden-admission/"
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || len(listed) == 0 {
		t.Fatalf("listing the packages: %v", err)
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		if layerOf(importer) < 0 {
			t.Errorf("%s is in no layer", importer)
		}
		for _, path := range paths[1:] {
			imported, isOurs := strings.CutPrefix(path, module)
			isCommand := func(path string) bool {
				return strings.HasPrefix(path, "internal/cli/") && path != "internal/cli/origin" && path != "internal/cli/term"
			}
			if isOurs && (layerOf(imported) < layerOf(importer) || isCommand(imported) && isCommand(importer) ||
				strings.HasPrefix(imported, "internal/install") && importer == "cmd/gardener-admission-controller") {
				t.Errorf("%s may not import %s", importer, imported)
			}
		}
	}
	for _, folder := range layers {
		if !strings.Contains(read(t, "../../docs/architecture.md"), "`"+folder+"`") {
			t.Errorf("docs/architecture.md lacks %s", folder)
		}
	}
}

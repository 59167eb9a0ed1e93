package bounds_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var unboundedParser = regexp.MustCompile(`yaml|^"sigs\.k8s\.io/json"|/clientcmd"|/cel\b|/cel-go/`)

// What tenants write must be read through internal/decode, which has the limits.
func TestRulesImportNoParserOfTheirOwn(t *testing.T) {
	root := os.DirFS("../..")
	for _, folder := range []string{"internal/endpoints", "internal/gardener", "internal/protocol", "internal/state",
		"pkg"} {
		if err := fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, imported := range file.Imports {
				// The match conditions are our own, and only commands evaluate them.
				if unboundedParser.MatchString(imported.Path.Value) && path != "internal/endpoints/conditions.go" {
					t.Errorf("%s imports %s", path, imported.Path.Value)
				}
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
}

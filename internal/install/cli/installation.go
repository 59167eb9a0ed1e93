package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/install/apiserver"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/seed"
)

// installation is a valid file of either kind. A garden takes the runtime and the virtual cluster, and a seed its one.
type installation interface {
	input.Values
	Render(io.Writer) error
	Apply(context.Context, ...*engine.Cluster) error
	Destroy(context.Context, ...*engine.Cluster) error
	DestroyWarning() string
}

func load(name string, stdin io.Reader) (installation, error) {
	source, title := stdin, "standard input"
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source, title = file, name
	}
	loaded, err := read(source, filepath.Dir(name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title, err)
	}
	return loaded, nil
}

func read(source io.Reader, folder string) (installation, error) {
	document, err := input.Parse(source)
	if err != nil {
		return nil, err
	}
	values := map[string]installation{"Garden": &apiserver.Values{}, "Seed": &seed.Values{}}[document.Kind]
	if values == nil {
		return nil, field.NotSupported(field.NewPath("kind"), document.Kind, []string{"Garden", "Seed"})
	}
	return values, document.Into(values, folder)
}

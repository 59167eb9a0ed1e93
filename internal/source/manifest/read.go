// Package manifest feeds the state from files, and answers live reads from the same objects.
// Its errors name the file and the place, and never quote the input, which may be a Secret.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Source calls visit for each of its documents, and stops at the first error. A List gives its items.
type Source func(visit func(Document) error) error

// Paths reads files, folders and, for "-", stdin.
func Paths(paths []string, stdin io.Reader) Source {
	return func(visit func(Document) error) error {
		for _, name := range paths {
			if err := readPath(name, stdin, visit); err != nil {
				return err
			}
		}
		return nil
	}
}

func readPath(name string, stdin io.Reader, visit func(Document) error) error {
	if name == "-" {
		return readFile("standard input", stdin, visit)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return readFolder(name, os.DirFS(name), visit)
	}
	return readFile(name, file, visit)
}

// FS reads the YAML and JSON files of a file system, hidden ones apart.
func FS(files fs.FS) Source {
	return func(visit func(Document) error) error { return readFolder("", files, visit) }
}

var extensions = []string{".yaml", ".yml", ".json"}

func readFolder(root string, files fs.FS, visit func(Document) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(root, name), err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() || !slices.Contains(extensions, strings.ToLower(path.Ext(name))) {
			return nil
		}
		file, err := files.Open(name)
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(root, name), err)
		}
		defer file.Close()
		return readFile(filepath.Join(root, name), file, visit)
	})
}

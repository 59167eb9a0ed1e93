// Package manifest feeds the state from files, and answers live reads from the same objects.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/decode"
)

// Document is one object of a file. JSON is valid only during the call that receives it.
type Document struct {
	// Position names the file and the place in it.
	Position string
	JSON     []byte
}

// Source calls visit for each of its documents, and stops at the first error.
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

func readFolder(root string, files fs.FS, visit func(Document) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if extension := strings.ToLower(path.Ext(name)); hidden || entry.IsDir() || extension != ".yaml" && extension != ".yml" && extension != ".json" {
			return nil
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return readFile(filepath.Join(root, name), file, visit)
	})
}

func readFile(name string, file io.Reader, visit func(Document) error) error {
	number := 0
	for text, err := range decode.Documents(file) {
		number++
		position := fmt.Sprintf("%s, document %d", name, number)
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err != nil {
			return fmt.Errorf("%s: neither YAML nor JSON", position)
		}
		var list struct {
			Kind  string       `json:"kind"`
			Items []decode.Raw `json:"items"`
		}
		if decode.Into(text, &list) != nil || !strings.HasSuffix(list.Kind, "List") {
			list.Items = []decode.Raw{text}
		}
		for _, item := range list.Items {
			if err := visit(Document{position, item}); err != nil {
				return fmt.Errorf("%s: %w", position, err)
			}
		}
	}
	return nil
}

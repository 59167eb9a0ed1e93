// Package manifest feeds the state from files, and answers live reads from the same objects.
// Its errors name the file and the place, and never quote the input, which may be a Secret.
package manifest

import (
	"io"
	"io/fs"

	"example.com/garden-admission/internal/source/files"
)

// Source calls visit for each of its documents, and stops at the first error. A List gives its items.
type Source func(visit func(Document) error) error

// Paths reads what files.Walker finds. It tells leftOut, if set, of each file or folder that gives no document.
func Paths(paths []string, stdin io.Reader, leftOut func(name, reason string)) Source {
	return func(visit func(Document) error) error { return walker(visit, leftOut).Paths(paths, stdin) }
}

// FS reads the YAML and JSON files of a file system, hidden ones apart.
func FS(folder fs.FS) Source {
	return func(visit func(Document) error) error { return walker(visit, nil).Folder("", folder) }
}

func walker(visit func(Document) error, leftOut func(name, reason string)) files.Walker {
	return files.Walker{Extensions: []string{".yaml", ".yml", ".json"}, LeftOut: leftOut,
		Visit: func(name string, file io.Reader) error {
			empty := true
			err := ReadFile(name, file, func(document Document) error {
				empty = false
				return visit(document)
			})
			if empty && leftOut != nil {
				leftOut(name, "empty")
			}
			return err
		}}
}

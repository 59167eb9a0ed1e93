// Package manifest feeds the state from files, and answers live reads from the same objects.
// Its errors name the file and the place, and never quote the input, which may be a Secret.
package manifest

import (
	"errors"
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
	return PathsNoting(paths, stdin, func(string, string) {})
}

// PathsNoting is Paths, and tells note of each file or folder that gives no document, with the reason.
func PathsNoting(paths []string, stdin io.Reader, note func(name, reason string)) Source {
	return func(visit func(Document) error) error {
		r := reader{stdin, note, visit}
		for _, typed := range paths {
			for _, name := range expand(typed) {
				if err := r.path(name); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// FS reads the YAML and JSON files of a file system, hidden ones apart.
func FS(files fs.FS) Source {
	return func(visit func(Document) error) error {
		return reader{note: func(string, string) {}, visit: visit}.folder("", files)
	}
}

// expand does what kubectl or a shell would have done to a path that does not exist as it is typed.
func expand(typed string) []string {
	if _, err := os.Lstat(typed); err == nil {
		return []string{typed}
	}
	if first, rest, isList := strings.Cut(typed, ","); isList {
		return slices.Concat(expand(first), expand(rest))
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(typed+"/", "~/") {
		typed = home + typed[1:]
	}
	if matches, _ := filepath.Glob(typed); len(matches) > 0 { // a bad pattern matches nothing
		return matches
	}
	return []string{typed}
}

type reader struct {
	stdin io.Reader
	note  func(name, reason string)
	visit func(Document) error
}

func (r reader) path(name string) error {
	if name == "-" {
		return r.file("standard input", r.stdin)
	}
	file, err := os.Open(name)
	if err != nil && strings.Contains(name, "://") {
		return errors.New("a URL is not fetched: download it, or pipe it in and give - as the path")
	} else if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return r.folder(name, os.DirFS(name))
	}
	return r.file(name, file)
}

func (r reader) file(name string, file io.Reader) error {
	empty := true
	err := readFile(name, file, func(document Document) error {
		empty = false
		return r.visit(document)
	})
	if empty {
		r.note(name, "empty")
	}
	return err
}

var extensions = []string{".yaml", ".yml", ".json"}

func (r reader) folder(root string, files fs.FS) error {
	entries := 0
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		shown := filepath.Join(root, name)
		switch entries++; {
		case err != nil:
			return fmt.Errorf("%s: %w", shown, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if r.note(shown, "hidden"); entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case entry.Type() == fs.ModeSymlink && isFolder(files, name):
			r.note(shown, "a link to a folder")
		case !slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			r.note(shown, "not named .yaml, .yml or .json")
		default:
			file, err := files.Open(name)
			if err != nil {
				return fmt.Errorf("%s: %w", shown, err)
			}
			defer file.Close()
			return r.file(shown, file)
		}
		return nil
	})
	if entries == 1 {
		r.note(root, "empty")
	}
	return err
}

func isFolder(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && info.IsDir()
}

// Package files finds the files that users name on a command line.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the name under which the path - is visited.
const Stdin = "standard input"

// Walker visits files, and those in folders at any depth, hidden ones apart.
type Walker struct {
	Visit func(name string, file io.Reader) error
	// Extensions, if set, are those of the files that are read in a folder.
	Extensions []string
	// LeftOut, if set, learns what in a folder is not read, and why.
	LeftOut func(name, reason string)
}

// Paths takes files, folders, patterns and lists with commas, and - for stdin.
func (w Walker) Paths(paths []string, stdin io.Reader) error {
	for _, typed := range paths {
		for _, name := range expand(typed) {
			if err := w.path(name, stdin); err != nil {
				return err
			}
		}
	}
	return nil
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

func (w Walker) path(name string, stdin io.Reader) error {
	if name == "-" {
		return w.Visit(Stdin, stdin)
	}
	file, err := os.Open(name)
	if err != nil && strings.Contains(name, "://") {
		return errors.New("a URL is not fetched: download it, or pipe it in and give - as the path")
	} else if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return w.Folder(name, os.DirFS(name))
	}
	return w.Visit(name, file)
}

// Folder names the files as being below root.
func (w Walker) Folder(root string, folder fs.FS) error {
	if w.LeftOut == nil {
		w.LeftOut = func(string, string) {}
	}
	entries := 0
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		shown := filepath.Join(root, name)
		switch entries++; {
		case err != nil:
			return fmt.Errorf("%s: %w", shown, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if w.LeftOut(shown, "hidden"); entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case w.Extensions == nil: // Visit meets the error of a link to a folder
			return w.open(folder, name, shown)
		case entry.Type() == fs.ModeSymlink && isFolder(folder, name):
			w.LeftOut(shown, "a link to a folder")
		case !slices.Contains(w.Extensions, strings.ToLower(filepath.Ext(name))):
			w.LeftOut(shown, "not named "+strings.Join(w.Extensions, ", "))
		default:
			return w.open(folder, name, shown)
		}
		return nil
	})
	if entries == 1 {
		w.LeftOut(root, "empty")
	}
	return err
}

func (w Walker) open(folder fs.FS, name, shown string) error {
	file, err := folder.Open(name)
	if err != nil {
		return fmt.Errorf("%s: %w", shown, err)
	}
	defer file.Close()
	return w.Visit(shown, file)
}

func isFolder(folder fs.FS, name string) bool {
	info, err := fs.Stat(folder, name)
	return err == nil && info.IsDir()
}

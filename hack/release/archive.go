package main

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"time"
)

// epoch is every time in an archive, so that its bytes do not depend on when it was made.
var epoch = time.Unix(0, 0).UTC()

// file is an entry of an archive. A folder's name ends in a slash.
type file struct {
	name    string
	mode    int64
	content []byte
}

func readFolder(folder fs.FS) (files []file, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			files = append(files, file{name + "/", 0o755, nil})
		default:
			var content []byte
			content, err = fs.ReadFile(folder, name)
			files = append(files, file{name, 0o644, content})
		}
		return err
	})
	return files, err
}

// tarOf leaves out what tar.Writer.AddFS would record of the machine: owners, times and the umask.
func tarOf(files []file) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, f := range files {
		if err := writer.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.content)),
			ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

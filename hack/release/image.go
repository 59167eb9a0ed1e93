package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// epoch is every time in an archive, so that its bytes do not depend on when it was made.
var epoch = time.Unix(0, 0).UTC()

// binary is the server, compiled for a platform.
type binary struct {
	platform v1.Platform
	path     string
}

// image writes one OCI image layout, as a tar file, with a multi-platform index for each tag.
func (r *release) image(args []string) error {
	tags, err := tagsFor(r.version, args)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(r.platforms, func(p v1.Platform) bool { return p.OS != "linux" }); i >= 0 {
		return fmt.Errorf("an image is for Linux, not for %s", r.platforms[i])
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	var binaries []binary
	for _, platform := range r.platforms {
		path, err := r.compile(server, platform)
		if err != nil {
			return err
		}
		binaries = append(binaries, binary{platform, path})
	}
	return r.writeImages(binaries, license, tags)
}

func (r *release) writeImages(binaries []binary, license []byte, tags []tag) error {
	layers := make([]v1.Layer, len(binaries))
	for i, b := range binaries {
		var err error
		if layers[i], err = newLayer(b.path, license); err != nil {
			return err
		}
	}
	folder, err := layout.Write(filepath.Join(r.scratch, "layout"), empty.Index)
	if err != nil {
		return err
	}
	for _, t := range tags {
		var index v1.ImageIndex = empty.Index
		for i, b := range binaries {
			image, err := r.newImage(layers[i], b.platform, t.args)
			if err != nil {
				return err
			}
			index = mutate.AppendManifests(index,
				mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &b.platform}})
		}
		names := map[string]string{"org.opencontainers.image.ref.name": t.name,
			"io.containerd.image.name": "docker.io/library/" + server + ":" + t.name}
		if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
			return err
		}
	}
	files, err := readFolder(os.DirFS(string(folder)))
	if err != nil {
		return err
	}
	archive, err := tarOf(files)
	if err != nil {
		return err
	}
	path := filepath.Join(r.scratch, fmt.Sprintf("%s_%s_image.tar", server, r.version))
	if err := os.WriteFile(path, archive, 0o644); err != nil {
		return err
	}
	return r.publish(path)
}

func (r *release) newImage(layer v1.Layer, platform v1.Platform, args []string) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, Created: v1.Time{Time: epoch},
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: "65532", WorkingDir: "/", Entrypoint: slices.Concat([]string{"/" + server}, args),
			Labels: map[string]string{
				"org.opencontainers.image.title":    server,
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(base,
		mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}, CreatedBy: "make image"}})
}

func newLayer(binaryPath string, license []byte) (v1.Layer, error) {
	program, err := os.ReadFile(binaryPath)
	if err != nil {
		return nil, err
	}
	content, err := tarOf([]file{
		{"LICENSE", 0o644, license},
		{"etc/", 0o755, nil},
		// Without an entry, a runtime would put the user into root's group.
		{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/:/sbin/nologin\n")},
		{server, 0o755, program},
	})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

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

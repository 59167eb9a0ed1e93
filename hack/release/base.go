package main

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// base is Gardener's image for one platform, on which the shadow image is built.
type base struct {
	v1.Image
	digest v1.Hash
	// program is its entrypoint.
	program string
}

// loadBases gives the bases by architecture. It warns of a platform that has none.
func (r *release) loadBases() (map[string]base, error) {
	images, err := r.readImages()
	if err != nil {
		return nil, err
	}
	bases := map[string]base{}
	for _, image := range images {
		config, configErr := image.ConfigFile()
		digest, digestErr := image.Digest()
		if err := errors.Join(configErr, digestErr); err != nil {
			return nil, err
		}
		// Attestations are stored as images too.
		if entrypoint := config.Config.Entrypoint; config.OS == "linux" && len(entrypoint) == 1 {
			if other, taken := bases[config.Architecture]; taken && other.digest != digest {
				return nil, fmt.Errorf("it holds several images for linux/%s; give it only Gardener's", config.Architecture)
			}
			bases[config.Architecture] = base{image, digest, entrypoint[0]}
		}
	}
	usable := map[string]base{}
	for _, platform := range r.platforms {
		if b, found := bases[platform.Architecture]; found {
			usable[platform.Architecture] = b
		} else {
			fmt.Fprintf(os.Stderr, "Warning: BASE has no image for %s, so the shadow tag has none either\n", platform)
		}
	}
	if len(usable) == 0 {
		return nil, errors.New("it has no image for IMAGE_PLATFORMS whose entrypoint is one program, as Gardener's is")
	}
	return usable, nil
}

func (r *release) readImages() ([]v1.Image, error) {
	info, statErr := os.Stat(r.base)
	switch {
	case statErr == nil && info.IsDir():
		return imagesIn(layout.ImageIndexFromPath(r.base))
	case statErr == nil:
		return r.readArchive()
	}
	// Strict, or a misspelt file name would be looked for on Docker Hub.
	reference, err := name.ParseReference(r.base, name.StrictValidation)
	if err != nil || strings.HasPrefix(r.base, ".") {
		return nil, errors.New("it is neither a file nor a reference with a registry and a tag or digest")
	}
	found, err := remote.Get(reference, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return nil, err
	}
	if found.MediaType.IsIndex() {
		return imagesIn(found.ImageIndex())
	}
	image, err := found.Image()
	return []v1.Image{image}, err
}

// readArchive reads an OCI layout, or what docker save wrote before it wrote those.
func (r *release) readArchive() ([]v1.Image, error) {
	folder := filepath.Join(r.scratch, "base")
	if err := r.extractLayout(folder); err != nil {
		return nil, fmt.Errorf("reading it as a tar file: %w", err)
	}
	if index, err := layout.ImageIndexFromPath(folder); err == nil {
		return imagesIn(index, nil)
	}
	image, err := tarball.Image(r.openArchive, nil)
	return []v1.Image{image}, err
}

func (r *release) openArchive() (io.ReadCloser, error) {
	file, err := os.Open(r.base)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(file)
	var content io.Reader = buffered
	if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
		if content, err = gzip.NewReader(buffered); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

func (r *release) extractLayout(folder string) error {
	archive, err := r.openArchive()
	if err != nil {
		return err
	}
	defer archive.Close()
	for reader := tar.NewReader(archive); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		entry := path.Clean(header.Name)
		if header.Typeflag != tar.TypeReg || entry != "index.json" && !strings.HasPrefix(entry, "blobs/") ||
			!filepath.IsLocal(entry) {
			continue
		}
		content, err := io.ReadAll(reader)
		target := filepath.Join(folder, entry)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755),
			os.WriteFile(target, content, 0o644)); err != nil {
			return err
		}
	}
}

// imagesIn passes over an image that an archive lists and does not hold, as docker save does with other platforms'.
func imagesIn(index v1.ImageIndex, err error) (images []v1.Image, _ error) {
	if err != nil {
		return nil, err
	}
	children, err := partial.Manifests(index)
	for _, child := range children {
		switch child := child.(type) {
		case v1.ImageIndex:
			nested, err := imagesIn(child, nil)
			if err != nil {
				return nil, err
			}
			images = append(images, nested...)
		case v1.Image:
			if _, err := child.ConfigFile(); !errors.Is(err, os.ErrNotExist) {
				images = append(images, child)
			}
		}
	}
	return images, err
}

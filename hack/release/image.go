package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/spf13/pflag"

	"example.com/garden-admission/internal/config"
)

// shadowFolder holds our files in the shadow image, where Gardener's controller has our binary's usual place.
const shadowFolder = "shadow/"

// binary is the server, compiled for a platform.
type binary struct {
	platform v1.Platform
	path     string
}

// image writes one OCI image layout, as a tar file, with a multi-platform index for each tag; and its SBOM.
func (r *release) image(args []string) error {
	err := checkServerFlags(args)
	if err != nil {
		return fmt.Errorf("the server would not start with these ARGS: %w", err)
	}
	if i := slices.IndexFunc(r.platforms, func(p v1.Platform) bool { return p.OS != "linux" }); i >= 0 {
		return fmt.Errorf("an image is for Linux, not for %s", r.platforms[i])
	}
	var bases map[string]base
	if r.base != "" {
		if bases, err = r.loadBases(); err != nil {
			return fmt.Errorf("BASE %s: %w", r.base, err)
		}
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	var (
		binaries   []binary
		paths      []string
		containers []component
	)
	for _, platform := range r.platforms {
		path, err := r.compile(server, platform)
		if err != nil {
			return err
		}
		binaries, paths = append(binaries, binary{platform, path}), append(paths, path)
		if b, found := bases[platform.Architecture]; found {
			containers = append(containers, component{Ref: b.digest.String(), Type: "container",
				Name: "base of the shadow tag for " + platform.String(), Version: b.digest.String()})
		}
	}
	if err := r.writeImages(binaries, license, args, bases); err != nil {
		return err
	}
	return r.writeSBOM("image", paths, containers...)
}

// checkServerFlags finds a typing mistake now, and not when the garden's pods crash on it.
func checkServerFlags(args []string) error {
	var overrides config.Overrides
	flags := pflag.NewFlagSet(server, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.String("config", "", "")
	flags.StringVar(&overrides.Hardening, "hardening", "", "")
	flags.StringVar(&overrides.UnknownRequests, "unknown-requests", "", "")
	flags.Duration("shutdown-delay", 0, "")
	flags.Duration("max-staleness", 0, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%q is no flag", flags.Arg(0))
	}
	_, _, err := config.Parse(nil, overrides)
	return err
}

// writeImages writes the version's tag, and if there are bases the shadow tag.
func (r *release) writeImages(binaries []binary, license []byte, args []string, bases map[string]base) error {
	images := map[string][]v1.Image{}
	for _, b := range binaries {
		program, err := os.ReadFile(b.path)
		if err != nil {
			return err
		}
		// Without an entry in passwd, a runtime would put the user into root's group.
		layer, err := newLayer(types.OCILayer, file{"LICENSE", 0o644, license}, file{"etc/", 0o755, nil},
			file{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/:/sbin/nologin\n")}, file{server, 0o755, program})
		if err != nil {
			return err
		}
		image, err := r.plainImage(layer, b.platform, args)
		if err != nil {
			return err
		}
		images[r.version] = append(images[r.version], image)
		if gardeners, found := bases[b.platform.Architecture]; found {
			image, err := r.shadowImage(gardeners, program, license, args)
			if err != nil {
				return fmt.Errorf("building on BASE: %w", err)
			}
			images[r.version+"-shadow"] = append(images[r.version+"-shadow"], image)
		}
	}
	return r.writeArchive(images)
}

func (r *release) plainImage(layer v1.Layer, platform v1.Platform, args []string) (v1.Image, error) {
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(image, &v1.ConfigFile{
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
	return withLayer(image, layer)
}

// shadowImage is Gardener's, with our binary as one more layer and as the entrypoint.
func (r *release) shadowImage(gardeners base, program, license []byte, args []string) (v1.Image, error) {
	original, configErr := gardeners.ConfigFile()
	manifestType, err := gardeners.MediaType()
	if err := cmp.Or(configErr, err); err != nil {
		return nil, err
	}
	layerType := types.OCILayer
	if manifestType == types.DockerManifestSchema2 {
		layerType = types.DockerLayer
	}
	layer, layerErr := newLayer(layerType, file{shadowFolder, 0o755, nil}, file{shadowFolder + "LICENSE", 0o644, license},
		file{shadowFolder + server, 0o755, program})
	config := original.Config
	config.Entrypoint = slices.Concat([]string{"/" + shadowFolder + server, "--shadow=" + gardeners.program}, args)
	config.Cmd = nil
	image, err := mutate.Config(gardeners.Image, config)
	if err := cmp.Or(layerErr, err); err != nil {
		return nil, err
	}
	return withLayer(image, layer)
}

func withLayer(image v1.Image, layer v1.Layer) (v1.Image, error) {
	return mutate.Append(image,
		mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}, CreatedBy: "make image"}})
}

func newLayer(mediaType types.MediaType, files ...file) (v1.Layer, error) {
	content, err := tarOf(files)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(mediaType), tarball.WithCompressedCaching)
}

// writeArchive takes the images of each tag.
func (r *release) writeArchive(images map[string][]v1.Image) error {
	folder, err := layout.Write(filepath.Join(r.scratch, "layout"), empty.Index)
	if err != nil {
		return err
	}
	var forDocker tarball.Manifest
	for _, tag := range slices.Sorted(maps.Keys(images)) {
		var index v1.ImageIndex = empty.Index
		for i, image := range images[tag] {
			config, configErr := image.ConfigFile()
			manifest, err := image.Manifest()
			if err := cmp.Or(configErr, err); err != nil {
				return err
			}
			index = mutate.AppendManifests(index,
				mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
			if i == 0 { // without its containerd store, Docker holds one platform of a tag
				forDocker = append(forDocker, dockerEntry(server+":"+tag, manifest))
			}
		}
		names := map[string]string{"org.opencontainers.image.ref.name": tag,
			"io.containerd.image.name": "docker.io/library/" + server + ":" + tag}
		if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
			return err
		}
	}
	files, readErr := readFolder(os.DirFS(string(folder)))
	manifest, marshalErr := json.Marshal(forDocker)
	archive, err := tarOf(append(files, file{"manifest.json", 0o644, manifest}))
	if err := cmp.Or(readErr, marshalErr, err); err != nil {
		return err
	}
	return r.write(fmt.Sprintf("%s_%s_image.tar", server, r.version), archive)
}

func dockerEntry(name string, manifest *v1.Manifest) tarball.Descriptor {
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	entry := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{name}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blob(layer))
	}
	return entry
}

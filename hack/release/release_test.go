package main

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// standInArchive has, for each architecture, a binary that holds only the architecture's name.
func standInArchive(t *testing.T, binaryMode os.FileMode, args ...string) string {
	return standInArchiveOn(t, nil, binaryMode, args...)
}

func standInArchiveOn(t *testing.T, bases map[string]base, binaryMode os.FileMode, args ...string) string {
	r := release{version: "v1.2.3", out: t.TempDir(), scratch: t.TempDir()}
	var binaries []binary
	for _, platform := range must(parsePlatforms("linux/amd64 linux/arm64")) {
		path := filepath.Join(r.scratch, platform.Architecture)
		if err := os.WriteFile(path, []byte(platform.Architecture), binaryMode); err != nil {
			t.Fatal(err)
		}
		binaries = append(binaries, binary{platform, path})
	}
	if err := r.writeImages(binaries, []byte("terms"), args, bases); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(r.out, "gardener-admission-controller_v1.2.3_image.tar")
}

func filesOf(t *testing.T, image v1.Image) map[string]string {
	files := map[string]string{}
	stream := mutate.Extract(image)
	defer stream.Close()
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		if err == io.EOF {
			return files
		}
		if must(header, err).Uid != 0 || header.Mode&0o022 != 0 || header.ModTime.Unix() != 0 {
			t.Errorf("%s is writable, or depends on the machine: %+v", header.Name, header)
		}
		files[header.Name] = string(must(io.ReadAll(reader)))
	}
}

func TestEveryTagHasEveryArchitecture(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want map[string][]string
	}{
		"no flags": {nil, map[string][]string{"v1.2.3": {}}},
		"a mode":   {[]string{"--hardening", "audit"}, map[string][]string{"v1.2.3": {"--hardening", "audit"}}},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			must(exec.Command("tar", "-xf", standInArchive(t, 0o600, c.args...), "-C", folder).Output())
			root := must(layout.ImageIndexFromPath(folder))
			if err := validate.Index(root); err != nil {
				t.Fatal(err)
			}
			got := map[string][]string{}
			for _, tagged := range must(root.IndexManifest()).Manifests {
				index := must(root.ImageIndex(tagged.Digest))
				var platforms []string
				for _, entry := range must(index.IndexManifest()).Manifests {
					platforms = append(platforms, entry.Platform.String())
					image := must(index.Image(entry.Digest))
					config := must(image.ConfigFile())
					if !config.Platform().Equals(*entry.Platform) || config.Config.User != "65532" ||
						config.Config.Entrypoint[0] != "/"+server || config.Config.Cmd != nil {
						t.Errorf("%s has the configuration %+v", entry.Platform, config)
					}
					if files := filesOf(t, image); files[server] != entry.Platform.Architecture || files["LICENSE"] != "terms" {
						t.Errorf("%s has the files %v", entry.Platform, files)
					}
					got[tagged.Annotations["org.opencontainers.image.ref.name"]] = config.Config.Entrypoint[1:]
				}
				if !slices.Equal(platforms, []string{"linux/amd64", "linux/arm64"}) {
					t.Errorf("the platforms are %v", platforms)
				}
			}
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("tags and their flags: got %v, want %v", got, c.want)
			}
		})
	}
}

func TestArchiveDependsOnContentAlone(t *testing.T) {
	if !bytes.Equal(must(os.ReadFile(standInArchive(t, 0o600))), must(os.ReadFile(standInArchive(t, 0o755)))) {
		t.Error("two archives of the same binaries differ")
	}
}

func TestMistakesAreRefusedAndLeaveNothing(t *testing.T) {
	const good = "--version=v1.2.3 --platforms=linux/amd64 "
	for arguments, want := range map[string]string{
		good + "--version=latest image":          "VERSION",
		good + "--version=v1.2.3+build dist":     "VERSION",
		good + "--platforms=amd64 dist":          "like linux/amd64",
		good + "--platforms= image":              "at least one",
		good + "--platforms=darwin/arm64 image":  "for Linux",
		good + "image -- --hardenning=audit":     "--hardenning",
		good + "image -- --hardening=strict":     "strict",
		good + "image -- --shutdown-delay=5":     "--shutdown-delay",
		good + "image -- demo":                   "no flag",
		good + "image -- --unknown-requests=off": "off",
		good + "--base=absent.tar image":         "neither a file nor",
		good + "--base=main.go image":            "as a tar file",
		good + "everything":                      "usage",
	} {
		out := t.TempDir()
		if err := run(append([]string{"--out", out}, strings.Fields(arguments)...)); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", arguments, err, want)
		}
		if left := must(os.ReadDir(out)); len(left) > 0 {
			t.Errorf("%s leaves %v", arguments, left)
		}
	}
}

func TestTheGuardsChartsAreReproducible(t *testing.T) {
	t.Chdir("../..")
	first := must(guardChart([]byte("{}"), true))
	for range 5 {
		if !reflect.DeepEqual(first, must(guardChart([]byte("{}"), true))) {
			t.Fatal("two builds of the chart differ")
		}
	}
}

package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gardenersImage(architecture, content string, entrypoint ...string) v1.Image {
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture,
		RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{User: "nonroot", Entrypoint: entrypoint}}))
	return must(withLayer(image, must(newLayer(types.DockerLayer, file{server, 0o755, []byte(content)}))))
}

func indexOf(images ...v1.Image) (index v1.ImageIndex) {
	index = empty.Index
	for _, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image})
	}
	return index
}

func layoutOf(t *testing.T, images ...v1.Image) string {
	return string(must(layout.Write(t.TempDir(), mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: indexOf(images...)}))))
}

func basesOf(t *testing.T, source string) (map[string]base, error) {
	r := release{base: source, scratch: t.TempDir(), platforms: must(parsePlatforms("linux/amd64 linux/arm64"))}
	return r.loadBases()
}

func TestTheShadowTagIsGardenersImageAndOneLayer(t *testing.T) {
	amd, arm := gardenersImage("amd64", "theirs", "/"+server), gardenersImage("arm64", "theirs", "/"+server)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	local := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer local.Close()
	repository := local.Listener.Addr().String() + "/gardener/admission-controller"
	check(t, remote.WriteIndex(must(name.NewTag(repository+":both")), indexOf(amd, arm, gardenersImage("unknown", ""))))
	check(t, remote.Write(must(name.NewTag(repository+":one")), amd))
	saved, packed := filepath.Join(t.TempDir(), "saved.tar"), filepath.Join(t.TempDir(), "layout.tgz")
	check(t, tarball.WriteToFile(saved, must(name.NewTag(repository+":one")), amd))
	must(exec.Command("gzip", "--keep", saved).Output())
	must(exec.Command("tar", "-czf", packed, "-C", layoutOf(t, amd, arm), ".").Output())
	partly := layoutOf(t, amd, arm)
	check(t, layout.Path(partly).RemoveBlob(must(arm.Digest())))

	for source, platforms := range map[string]int{
		repository + ":both": 2, repository + ":one": 1, saved: 1, saved + ".gz": 1, packed: 2, partly: 1,
	} {
		bases, err := basesOf(t, source)
		if err != nil || len(bases) != platforms {
			t.Fatalf("%s: got %d platforms, %v", source, len(bases), err)
		}
		archive, folder := standInArchiveOn(t, bases, 0o600, "--unknown-requests=deny"), t.TempDir()
		must(exec.Command("tar", "-xf", archive, "-C", folder).Output())
		root := must(layout.ImageIndexFromPath(folder))
		check(t, validate.Index(root))
		if all := must(imagesIn(root, nil)); len(all) != 2+platforms {
			t.Errorf("%s: the archive has %d images", source, len(all))
		}
		// This reads manifest.json, as docker load does.
		image := must(tarball.ImageFromPath(archive, new(must(name.NewTag(server+":v1.2.3-shadow")))))
		config, files := must(image.ConfigFile()), filesOf(t, image)
		if !slices.Equal(config.Config.Entrypoint, []string{"/shadow/" + server, "--shadow=/" + server,
			"--unknown-requests=deny"}) ||
			config.Config.User != "nonroot" || len(config.RootFS.DiffIDs) != 2 ||
			files[server] != "theirs" || files["shadow/"+server] != "amd64" {
			t.Errorf("%s: got %+v and %v", source, config, files)
		}
	}
}

func TestABaseThatIsNotGardenersIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		layoutOf(t, gardenersImage("amd64", "a", "/a"), gardenersImage("amd64", "b", "/b")): "several images",
		layoutOf(t, gardenersImage("amd64", "", "/shadow/a", "--shadow=/a")):                "is one program",
		layoutOf(t, gardenersImage("s390x", "", "/a")):                                      "IMAGE_PLATFORMS",
	} {
		if _, err := basesOf(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheSBOMListsWhatIsLinked(t *testing.T) {
	r, self := release{version: "v1.2.3", out: t.TempDir(), scratch: t.TempDir()}, must(os.Executable())
	check(t, r.writeSBOM("dist", []string{self}))
	var sbom struct {
		Components   []component
		Dependencies []dependency
	}
	check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(r.out, server+"_v1.2.3_dist.cdx.json"))), &sbom))
	byName := map[string]component{}
	for _, c := range sbom.Components {
		byName[c.Name] = c
	}
	pflag := byName["github.com/spf13/pflag"]
	if !strings.Contains(string(must(os.ReadFile("../../go.mod"))), pflag.Name+" "+pflag.Version+"\n") ||
		!slices.Contains(sbom.Dependencies[0].DependsOn, "pkg:golang/github.com/spf13/pflag@"+pflag.Version) ||
		!strings.HasPrefix(runtime.Version()+" ", "go"+byName["stdlib"].Version+" ") ||
		byName[filepath.Base(self)].Hashes[0].Content != must(checksum(self)) {
		t.Errorf("got %+v", sbom)
	}
}

package release_test

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/layout"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

const (
	version = "v7.8.9-rc.1"
	archive = name + "_" + version + "_image.tar"
)

// makeRelease builds for this machine's architecture alone; hack/release tests an index of several.
func makeRelease(t *testing.T, target string, variables ...string) (folder string) {
	t.Helper()
	folder = filepath.Join(t.TempDir(), "a folder")
	platform := "linux/" + runtime.GOARCH
	run(t, "make", append(variables, target, "DIST="+folder, "VERSION="+version, "COMMIT=c0ffee",
		"IMAGE_PLATFORMS="+platform, "DIST_PLATFORMS="+platform)...)
	return folder
}

// unpack gives an image's file system, and its entrypoint within that.
func unpack(t *testing.T, dist, tag string) (root string, entrypoint []string) {
	t.Helper()
	folder, root := t.TempDir(), t.TempDir()
	run(t, "tar", "-xf", filepath.Join(dist, archive), "-C", folder)
	tags, err := layout.ImageIndexFromPath(folder)
	rig.Must(t, err)
	list, err := tags.IndexManifest()
	rig.Must(t, err)
	for _, entry := range list.Manifests {
		if entry.Annotations["org.opencontainers.image.ref.name"] != tag {
			continue
		}
		index, err := tags.ImageIndex(entry.Digest)
		rig.Must(t, err)
		platforms, err := index.IndexManifest()
		rig.Must(t, err)
		image, err := index.Image(platforms.Manifests[0].Digest)
		rig.Must(t, err)
		manifest, err := image.Manifest()
		rig.Must(t, err)
		for _, layer := range manifest.Layers {
			run(t, "tar", "-xzf", filepath.Join(folder, "blobs", "sha256", layer.Digest.Hex), "-C", root)
		}
		config, err := image.ConfigFile()
		rig.Must(t, err)
		return root, append([]string{root + config.Config.Entrypoint[0]}, config.Config.Entrypoint[1:]...)
	}
	t.Fatalf("the archive has no tag %s", tag)
	return "", nil
}

// underOperator starts an image as gardener-operator does.
func underOperator(t *testing.T, garden *rig.Garden, dist, tag string) (*rig.Server, func() string) {
	const access = "/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/"
	root, entrypoint := unpack(t, dist, tag)
	pair, err := certs.Issue(time.Now().Add(time.Hour), name, name+".garden")
	rig.Must(t, err)
	kubeconfig, token := gardenAccess(t, garden, "kube-system", root+access+"token")
	return pod{root: root, command: append(entrypoint, "--config="+configPath), webhookPort: rig.FreePort(t),
		ca: pair.Certificate, files: map[string][]byte{
			configPath:            read(t, "testdata", "operator-config.yaml"),
			access + "kubeconfig": kubeconfig,
			access + "token":      token,
			"/etc/gardener-admission-controller/srv/tls.crt": pair.Certificate,
			"/etc/gardener-admission-controller/srv/tls.key": pair.Key,
		}}.start(t)
}

func TestImage(t *testing.T) {
	dist := makeRelease(t, "image")
	root, entrypoint := unpack(t, dist, version)
	program := read(t, root, name)
	garden := rig.StartGarden(t)
	garden.Put(t, sample.Garden())
	garden.Put(t, rig.YAML(`
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: kube-system, name: gardener-admission-controller}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "gardener.cloud:admission-controller"}
roleRef: {kind: ClusterRole, name: admission-controller}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: gardener-admission-controller}]`))
	garden.AwaitRBAC(t, rig.User{Username: gardener.ServiceAccountPrefix + "kube-system:" + name}, gardener.Shoots)
	garden.AwaitCaches(t)

	t.Run("is static and stamped", func(t *testing.T) {
		file, err := elf.NewFile(bytes.NewReader(program))
		rig.Must(t, err)
		if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool {
			return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC
		}) {
			t.Error("the binary is linked dynamically")
		}
		if got := run(t, entrypoint[0], "--version=raw"); !strings.Contains(got, `"`+version+`"`) ||
			!strings.Contains(got, "c0ffee") {
			t.Errorf("the version is %s", got)
		}
		here, err := os.Getwd()
		rig.Must(t, err)
		if bytes.Contains(program, []byte(filepath.Join(here, "..", "..", "cmd", name, "main.go"))) {
			t.Error("the binary depends on where the source lies")
		}
	})

	t.Run("isolates seeds under gardener-operator", func(t *testing.T) {
		server, stop := underOperator(t, garden, dist, version)
		if !server.May(t, "aws-eu", "get", gardener.Secrets, shop, "aws-credentials") ||
			server.May(t, "gcp-us", "get", gardener.Secrets, shop, "aws-credentials") ||
			server.May(t, "gcp-us", "delete", gardener.Secrets, shop, "unused") {
			t.Error("credentials are not for their seed alone")
		}
		if status, body := server.Get(server.ProbesURL + "/healthz"); status != http.StatusOK {
			t.Errorf("/healthz: %d %s", status, body)
		}
		if log := stop(); !strings.Contains(log, version) || strings.Contains(log, `"level":"warn"`) ||
			strings.Contains(log, "is forbidden") {
			t.Error("the log lacks the version, or complains of the configuration or the role")
		}
	})

	lenient := makeRelease(t, "image", "ARGS=--unknown-requests=allow --hardening=audit",
		"BASE="+filepath.Join(dist, archive))
	t.Run("shadows the image that BASE names", func(t *testing.T) {
		server, _ := underOperator(t, garden, lenient, version+"-shadow")
		if server.May(t, "gcp-us", "delete", gardener.Secrets, shop, "unused") {
			t.Error("a delete that the base refuses is allowed")
		}
		rig.Eventually(t, "an answer is compared", func() bool {
			allowed := server.May(t, "aws-eu", "get", gardener.Secrets, shop, "aws-credentials")
			count, _ := server.Metric(t, telemetry.Prefix+"shadow_comparisons_total", `result="agreed"`)
			return allowed && count > 0
		})
	})

	t.Run("is signed and verified as the manual says", func(t *testing.T) {
		commands := regexp.MustCompile("(?s)cd dist\n.*?\n```").Find(read(t, controlplane.Root(), "docs", "swap.md"))
		lines := strings.Split(strings.TrimSuffix(string(commands), "\n```"), "\n")
		inCopy := `cd "$0"; cp -r "$1" dist; openssl ecparam -genkey -name prime256v1 -out signing.key
			openssl pkey -in signing.key -pubout -out signing.pub; ` + strings.Join(lines, "\n")
		if output := run(t, "bash", "-ec", inCopy, t.TempDir(), dist); !strings.Contains(output, archive+": OK") {
			t.Errorf("got %s", output)
		}
		tampered := inCopy + "\necho >>" + archive + "\n" + lines[len(lines)-1]
		if _, err := try("bash", "-ec", tampered, t.TempDir(), dist); err == nil {
			t.Error("a changed archive passes")
		}
	})

	t.Run("takes ARGS", func(t *testing.T) {
		server, _ := underOperator(t, garden, lenient, version)
		review := rig.AdmissionReview(rig.Gardenlet("aws-eu"), rig.Object(gardener.Projects, "", "new"), nil)
		if !server.Admit(t, "/webhooks/admission/seedrestriction", review).Allowed ||
			!server.May(t, "gcp-us", "delete", gardener.Secrets, shop, "unused") {
			t.Error("a flag has no effect")
		}
	})

	t.Run("is reproduced by make dist, with checksums", func(t *testing.T) {
		downloads := makeRelease(t, "dist")
		var sums string
		for _, command := range []string{name, "garden-installer"} {
			file := fmt.Sprintf("%s_%s_linux_%s", command, version, runtime.GOARCH)
			content := read(t, downloads, file)
			sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(content), file)
			if help := run(t, filepath.Join(downloads, file), "--help"); !strings.Contains(help, command) {
				t.Errorf("%s says %s", file, help)
			}
			if command == name && !bytes.Equal(content, program) {
				t.Error("two builds of the server differ")
			}
		}
		if got := string(read(t, downloads, "SHA256SUMS")); got != sums {
			t.Errorf("SHA256SUMS: got\n%swant\n%s", got, sums)
		}
		for artefact, folder := range map[string]string{"dist": downloads, "image": dist} {
			sbom := string(read(t, folder, name+"_"+version+"_"+artefact+".cdx.json"))
			if !strings.Contains(sbom, fmt.Sprintf("%x", sha256.Sum256(program))) ||
				!strings.Contains(sbom, "pkg:golang/k8s.io/client-go@v") || strings.Contains(sbom, "chromedp") {
				t.Errorf("the SBOM of %s is not that of the server", artefact)
			}
		}
	})
}

// Command release builds the image, the guard's Extension and the downloadable commands. Run it through make.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"
)

const server = "gardener-admission-controller"

// release is one run of the builder.
type release struct {
	version, ldflags, out string
	platforms             []v1.Platform
	// base is Gardener's image, for the shadow tag.
	base string
	// registry is where the Extension looks for the charts and the image.
	registry string
	// scratch is on the file system of out, so that a result appears there whole or not at all.
	scratch string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(arguments []string) (err error) {
	var r release
	flags := pflag.NewFlagSet("release", pflag.ExitOnError)
	flags.StringVar(&r.version, "version", "", "the version, for tags and file names")
	flags.StringVar(&r.ldflags, "ldflags", "", "the linker flags that stamp it")
	flags.StringVar(&r.out, "out", "dist", "the folder to write to")
	flags.StringVar(&r.base, "base", "", "Gardener's image, as a reference or an archive")
	flags.StringVar(&r.registry, "registry", "", "where the charts and the image will be pushed")
	platforms := flags.String("platforms", "", "OS/ARCH pairs, separated by spaces")
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if err := checkVersion(r.version); err != nil {
		return err
	}
	if r.platforms, err = parsePlatforms(*platforms); err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp(r.out, ".building-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	switch flags.Arg(0) {
	case "image":
		return r.image(flags.Args()[1:])
	case "extension":
		return r.extension()
	case "dist":
		return r.dist()
	}
	return errors.New("usage: release [flags] dist | extension | image [-- ARGS]")
}

var usableInTag = regexp.MustCompile(`^[\w.-]{1,120}$`)

// checkVersion refuses what would make the binary panic at its start, or a registry refuse the tag.
func checkVersion(text string) error {
	if _, err := version.ParseSemantic(text); err != nil || !usableInTag.MatchString(text) {
		return fmt.Errorf("VERSION must look like v1.2.3 or v1.2.3-rc.1, with no +, but is %q", text)
	}
	return nil
}

func parsePlatforms(text string) ([]v1.Platform, error) {
	var platforms []v1.Platform
	for word := range strings.FieldsSeq(text) {
		parts := strings.Split(word, "/")
		if len(parts) != 2 || parts[0] == "" || parts[1] == "" {
			return nil, fmt.Errorf("a platform is written like linux/amd64, not %q", word)
		}
		platforms = append(platforms, v1.Platform{OS: parts[0], Architecture: parts[1]})
	}
	if len(platforms) == 0 {
		return nil, errors.New("name at least one platform")
	}
	return platforms, nil
}

// compile builds a static command that depends on nothing but the source, the Go release and the stamp.
func (r *release) compile(command string, platform v1.Platform) (path string, err error) {
	path = filepath.Join(r.scratch, fmt.Sprintf("%s_%s_%s_%s", command, r.version, platform.OS, platform.Architecture))
	if platform.OS == "windows" {
		path += ".exe"
	}
	fmt.Fprintln(os.Stderr, "Compiling", command, "for", platform)
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w "+r.ldflags, "-o", path,
		"./cmd/"+command)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture, "GOAMD64=v1",
		"GOARM64=v8.0")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("compiling %s for %s: %w", command, platform, err)
	}
	return path, nil
}

// write publishes a new file.
func (r *release) write(name string, content []byte) error {
	path := filepath.Join(r.scratch, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	return r.publish(path)
}

// publish moves a finished file from scratch to out.
func (r *release) publish(path string) error {
	target := filepath.Join(r.out, filepath.Base(path))
	if err := os.Rename(path, target); err != nil {
		return err
	}
	fmt.Println(target)
	return nil
}

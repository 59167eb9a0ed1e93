// Package images resolves the names of container images to references.
package images

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/install/input"
)

const (
	APIServer        = "gardener-apiserver"
	VPNAuthServer    = "ext-authz-server"
	Istiod           = "istio-istiod"
	IstioProxy       = "istio-proxy"
	KubeStateMetrics = "kube-state-metrics"
	Watchdog         = "dependency-watchdog"
	Pause            = "pause-container"
)

type builtIn struct {
	repository, tag     string
	byRuntime, byTarget bool
}

var builtIns = map[string]builtIn{
	APIServer: {repository: "europe-docker.pkg.dev/gardener-project/releases/gardener/apiserver"},
	VPNAuthServer: {repository: "europe-docker.pkg.dev/gardener-project/releases/gardener/ext-authz-server",
		tag: "0.11.0", byRuntime: true, byTarget: true},
	Istiod:     {repository: "gcr.io/istio-release/pilot", tag: "1.29.6-distroless"},
	IstioProxy: {repository: "gcr.io/istio-release/proxyv2", tag: "1.29.6-distroless"},
	KubeStateMetrics: {repository: "registry.k8s.io/kube-state-metrics/kube-state-metrics", tag: "v2.20.0",
		byTarget: true},
	Watchdog: {repository: "eu.gcr.io/gardener-project/gardener/dependency-watchdog", tag: "v0.8.0", byRuntime: true,
		byTarget: true},
	Pause: {repository: "registry.k8s.io/pause", tag: "3.10"},
}

// Override replaces the repository or the tag of an image, for all Kubernetes versions or for a range.
type Override struct {
	Name           string `json:"name"`
	Repository     string `json:"repository"`
	Tag            string `json:"tag"`
	RuntimeVersion string `json:"runtimeVersion"`
	TargetVersion  string `json:"targetVersion"`
}

// Overrides are the images of an input file.
type Overrides []Override

// Resolve returns the reference of an image. Of the overrides that admit the Kubernetes version, the one with the
// most ranges wins, then the first. If there are overrides and none fits, that is an error: the built-in image
// may be in a registry that the operator meant to avoid.
func (all Overrides) Resolve(name, defaultTag string, kubernetes *semver.Version) (string, error) {
	var chosen Override
	best, overridden := -1, false
	for _, override := range all {
		if override.Name != name {
			continue
		}
		overridden = true
		if ranges, fits := override.admits(kubernetes); fits && ranges > best {
			chosen, best = override, ranges
		}
	}
	if overridden && best < 0 {
		return "", fmt.Errorf("no entry for image %q admits Kubernetes %s", name, kubernetes)
	}
	repository, tag := cmp.Or(chosen.Repository, builtIns[name].repository),
		cmp.Or(chosen.Tag, builtIns[name].tag, defaultTag)
	switch {
	case tag == "":
		return "", fmt.Errorf("image %q has no tag", name)
	case strings.HasPrefix(tag, "sha256:"):
		return repository + "@" + tag, nil
	}
	return repository + ":" + tag, nil
}

func (o Override) admits(kubernetes *semver.Version) (ranges int, fits bool) {
	for _, text := range []string{o.RuntimeVersion, o.TargetVersion} {
		if text == "" {
			continue
		}
		if versions, err := semver.NewConstraint(text); err != nil || kubernetes == nil || !versions.Check(kubernetes) {
			return 0, false
		}
		ranges++
	}
	return ranges, true
}

var (
	repositoryPattern = regexp.MustCompile(`^([-.a-zA-Z0-9]+(:\d+)?/)?[a-z0-9][-._a-z0-9]*(/[a-z0-9][-._a-z0-9]*)*$`)
	tagPattern        = regexp.MustCompile(`^(\w[-.\w]{0,127}|(\w[-.\w]{0,127}@)?sha256:[0-9a-f]{64})$`)
)

// Check finds faults in the overrides of a file that uses the named images.
func (all Overrides) Check(faults *input.Faults, list *field.Path, names ...string) {
	seen := map[string]bool{}
	for i, o := range all {
		path := list.Index(i)
		if !slices.Contains(names, o.Name) {
			faults.Add(field.NotSupported(path.Child("name"), o.Name, names))
			continue
		}
		faults.Unique(path, strings.TrimSpace(o.Name+" "+o.RuntimeVersion+" "+o.TargetVersion), seen)
		faults.Require(o.Repository != "" || o.Tag != "", path, "give a repository, a tag or both")
		if o.Repository != "" {
			faults.Matches(path.Child("repository"), o.Repository, repositoryPattern,
				"registry.example.com/team/image, without a tag")
		}
		if o.Tag != "" {
			faults.Matches(path.Child("tag"), o.Tag, tagPattern, "v1.2.3 or sha256:<64 hex digits>")
		}
		checkRange(faults, path.Child("runtimeVersion"), o.RuntimeVersion, builtIns[o.Name].byRuntime)
		checkRange(faults, path.Child("targetVersion"), o.TargetVersion, builtIns[o.Name].byTarget)
	}
}

func checkRange(faults *input.Faults, path *field.Path, text string, selects bool) {
	if text == "" {
		return
	}
	_, err := semver.NewConstraint(text)
	faults.Check(err == nil, path, text, `must be a range such as ">= 1.33, < 1.36"`)
	faults.Check(selects, path, text, "is not supported for this image")
}

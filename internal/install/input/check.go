package input

import (
	"cmp"
	"regexp"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode"
)

// Faults adds the checks that both kinds of file need.
type Faults struct{ decode.Faults }

// Matches checks a required value against a pattern, of which example is an instance.
func (f *Faults) Matches(path *field.Path, value string, pattern *regexp.Regexp, example string) {
	if f.Require(value != "", path, "") {
		f.Check(pattern.MatchString(value), path, value, "must look like "+example)
	}
}

// OneOf checks an optional choice.
func (f *Faults) OneOf(path *field.Path, value string, choices ...string) {
	decode.OneOf(&f.Faults, path, cmp.Or(value, choices[0]), choices...)
}

// Unique checks that the value is not among those seen, and adds it.
func (f *Faults) Unique(path *field.Path, value string, seen map[string]bool) {
	if seen[value] {
		f.Add(field.Duplicate(path, value))
	}
	seen[value] = true
}

func (f *Faults) Namespace(path *field.Path, name string) {
	f.Check(len(validation.IsDNS1123Label(name)) == 0, path, name,
		"must be a namespace name: at most 63 lower-case letters, digits and inner hyphens")
}

var versionPattern = regexp.MustCompile(`^v?(1\.\d{1,3}(\.\d{1,4})?)([-+][-+.\w]*)?$`)

func (f *Faults) KubernetesVersion(path *field.Path, version string) {
	f.Check(version == "" || Version(version) != nil, path, version, "must look like 1.34 or 1.34.3")
}

// Version parses a Kubernetes or Gardener version, or returns nil. A vendor's suffix is dropped, since version
// ranges would take it for a pre-release.
func Version(text string) *semver.Version {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	version, _ := semver.NewVersion(match[1])
	return version
}

// AssumedKubernetesVersion is for rendering, where neither the file nor a cluster tells.
const AssumedKubernetesVersion = "1.34"

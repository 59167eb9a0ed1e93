package input

import (
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Faults collects what is wrong with values.
type Faults field.ErrorList

// Add records faults.
func (f *Faults) Add(faults ...*field.Error) { *f = append(*f, faults...) }

// Check records a fault unless ok.
func (f *Faults) Check(ok bool, path *field.Path, value any, problem string) {
	if !ok {
		f.Add(field.Invalid(path, value, problem))
	}
}

// Required tells whether the value is there, and records a fault if not.
func (f *Faults) Required(path *field.Path, value string) bool {
	if value == "" {
		f.Add(field.Required(path, ""))
	}
	return value != ""
}

// Matches checks a required value against a pattern, of which example is an instance.
func (f *Faults) Matches(path *field.Path, value string, pattern *regexp.Regexp, example string) {
	if f.Required(path, value) {
		f.Check(pattern.MatchString(value), path, value, "must look like "+example)
	}
}

// OneOf checks an optional choice.
func (f *Faults) OneOf(path *field.Path, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		f.Add(field.NotSupported(path, value, choices))
	}
}

// Unique checks that the value is not among those seen, and adds it.
func (f *Faults) Unique(path *field.Path, value string, seen map[string]bool) {
	if seen[value] {
		f.Add(field.Duplicate(path, value))
	}
	seen[value] = true
}

// Namespace checks the name of a namespace.
func (f *Faults) Namespace(path *field.Path, name string) {
	f.Check(len(validation.IsDNS1123Label(name)) == 0, path, name,
		"must be a namespace name: at most 63 lower-case letters, digits and inner hyphens")
}

// Labels checks keys and values.
func (f *Faults) Labels(path *field.Path, labels map[string]string) {
	f.Add(metavalidation.ValidateLabels(labels, path)...)
}

// Annotations checks keys and size.
func (f *Faults) Annotations(path *field.Path, annotations map[string]string) {
	f.Add(apivalidation.ValidateAnnotations(annotations, path)...)
}

var versionPattern = regexp.MustCompile(`^v?(1\.\d{1,3}(\.\d{1,4})?)([-+][-+.\w]*)?$`)

// KubernetesVersion checks an optional version.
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

package gardener

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// VersionRange is the first and the last minor version of a run of Gardener v1 releases.
type VersionRange [2]uint

// SupportedVersions are those whose genuine requests our rules are known to allow.
var SupportedVersions = VersionRange{145, 155}

func (r VersionRange) String() string { return fmt.Sprintf("v1.%d to v1.%d", r[0], r[1]) }

// Has reports whether a Gardener version is in the range.
func (r VersionRange) Has(gardenerVersion string) bool {
	v, err := version.ParseGeneric(gardenerVersion)
	return err == nil && v.Major() == 1 && v.Minor() >= r[0] && v.Minor() <= r[1]
}

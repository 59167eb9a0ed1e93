package gardener

import "k8s.io/apimachinery/pkg/util/version"

// SupportedRange is the Gardener releases whose genuine requests our rules are known to allow.
const SupportedRange = "v1.145 to v1.155"

// Supported reports whether a Gardener version is in SupportedRange.
func Supported(gardenerVersion string) bool {
	v, err := version.ParseGeneric(gardenerVersion)
	return err == nil && v.Major() == 1 && v.Minor() >= 145 && v.Minor() <= 155
}

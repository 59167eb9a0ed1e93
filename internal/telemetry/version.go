package telemetry

import (
	"strings"

	"k8s.io/component-base/version"
)

// Version is this program's, less the unfilled placeholder that a build without the Makefile's stamp has.
func Version() string {
	return strings.TrimSuffix(version.Get().String(), "+$Format:%H$")
}

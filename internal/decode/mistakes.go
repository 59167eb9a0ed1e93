package decode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/telemetry"
)

const (
	mostMistakes   = 20
	longestValue   = 200
	longestMistake = 750
)

// Mistakes describes a document's first validation errors, and counts the rest. It is nil if there are none.
// The list's own ToAggregate takes time that grows with the square of their number.
func Mistakes(errs field.ErrorList) error {
	var texts []string
	for _, err := range errs[:min(len(errs), mostMistakes)] {
		short := *err
		if value, isString := short.BadValue.(string); isString {
			short.BadValue = telemetry.Clip(value, longestValue)
		}
		texts = append(texts, telemetry.Clip(short.Error(), longestMistake))
	}
	if texts = slices.Compact(texts); len(errs) > mostMistakes {
		texts = append(texts, fmt.Sprintf("and %d more", len(errs)-mostMistakes))
	}
	switch len(texts) {
	case 0:
		return nil
	case 1:
		return errors.New(texts[0])
	}
	return errors.New("[" + strings.Join(texts, ", ") + "]")
}

package restriction

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "sigs.k8s.io/json"
)

// sameMeaning lets the type tell that two spellings are one value, such as 1Gi and 1024Mi.
// A spec with a field that the type lacks must be spelt alike, or a change of that field would go unseen.
func sameMeaning[Spec any](spec, old map[string]any) bool {
	if reflect.DeepEqual(spec, old) {
		return true
	}
	if hasAbsurdNumber(spec) || hasAbsurdNumber(old) {
		return false
	}
	var typed, oldTyped Spec
	convert := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation
	return convert(spec, &typed, true) == nil && convert(old, &oldTyped, true) == nil &&
		equality.Semantic.DeepEqual(typed, oldTyped)
}

// absurdNumber matches what would take minutes to parse or compare as a quantity.
var absurdNumber = regexp.MustCompile(`^[+-]?([0-9.]{64}|[0-9.]*[eE][+-]?[0-9]{4,}$)`)

func hasAbsurdNumber(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasAbsurdNumber)
	case []any:
		return slices.ContainsFunc(value, hasAbsurdNumber)
	case string:
		return absurdNumber.MatchString(strings.TrimSpace(value))
	}
	return false
}

func specOf(data []byte) (spec map[string]any, readable bool) {
	var object struct {
		Spec map[string]any `json:"spec"`
	}
	err := kubejson.UnmarshalCaseSensitivePreserveInts(data, &object)
	spec, _ = withoutEmpty(object.Spec).(map[string]any)
	return spec, err == nil
}

// withoutEmpty drops nulls, empty lists and empty maps, which mean the same as nothing.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if value[key] = withoutEmpty(member); value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, element := range value {
			value[i] = withoutEmpty(element)
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}

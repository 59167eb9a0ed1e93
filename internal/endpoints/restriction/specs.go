package restriction

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/garden-admission/internal/decode"
)

// sameMeaning lets the type tell that two spellings are one value, such as 1Gi and 1024Mi.
// A spec with a field that the type lacks must be spelt alike, or a change of that field would go unseen.
func sameMeaning[Spec any](spec, old map[string]any) bool {
	if reflect.DeepEqual(spec, old) {
		return true
	}
	convert := func(spec map[string]any, typed *Spec) bool {
		text, err := json.Marshal(spec)
		return err == nil && decode.WholeStrictly(text, typed) == nil
	}
	var typed, oldTyped Spec
	return convert(spec, &typed) && convert(old, &oldTyped) && equality.Semantic.DeepEqual(typed, oldTyped)
}

func specOf(data []byte) (spec map[string]any, readable bool) {
	var object struct {
		Spec decode.Raw `json:"spec"`
	}
	if err := decode.Into(data, &object); err != nil || len(object.Spec) == 0 {
		return nil, err == nil
	}
	tree, _ := decode.Tree(object.Spec) // nil if it fails
	_, readable = tree.(map[string]any)
	spec, _ = withoutEmpty(tree).(map[string]any)
	return spec, readable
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

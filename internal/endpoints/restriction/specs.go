package restriction

import (
	"bytes"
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

// specsHold reports whether an UPDATE's specs are spelt alike, or else stand in a relation.
func (c agentCall) specsHold(related func(spec, old map[string]any) bool) bool {
	var object, old struct {
		Spec decode.Raw `json:"spec"`
	}
	if decode.Into(c.Object, &object) != nil || decode.Into(c.OldObject, &old) != nil {
		return false
	}
	return bytes.Equal(object.Spec, old.Spec) || c.HoldsInSlot(c.ctx, len(object.Spec)+len(old.Spec), func() bool {
		spec, readable := treeOf(object.Spec)
		oldSpec, oldReadable := treeOf(old.Spec)
		return readable && oldReadable && related(spec, oldSpec)
	})
}

func treeOf(text []byte) (spec map[string]any, readable bool) {
	if len(text) == 0 {
		return nil, true
	}
	tree, _ := decode.Tree(text) // nil if it fails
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

package input

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// fault is a part of the file that does not fit its Go type.
type fault struct {
	path    *field.Path
	line    int
	problem string
}

func (f fault) String() string {
	return fmt.Sprintf("%s: %s (line %d)", f.path, f.problem, f.line)
}

func (f fault) covers(path string) bool {
	rest, found := strings.CutPrefix(path, f.path.String())
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// decoder fills values by their json tags. The usual decoders stop at the first fault, leave out its path, or turn
// the text 1.30 into 1.3.
type decoder struct{ faults []fault }

func decode(root *yaml.Node, into any) []fault {
	var d decoder
	d.value(nil, root, reflect.ValueOf(into).Elem())
	return d.faults
}

func (d *decoder) fail(path *field.Path, node *yaml.Node, problem string) {
	d.faults = append(d.faults, fault{path: path, line: node.Line, problem: problem})
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func (d *decoder) value(path *field.Path, node *yaml.Node, into reflect.Value) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if isNull(node) {
		return
	}
	if custom, ok := into.Addr().Interface().(json.Unmarshaler); ok {
		d.custom(path, node, custom)
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(path, node, into.Elem())
	case reflect.Interface:
		value := reflect.New(naturalType(node)).Elem()
		d.value(path, node, value)
		into.Set(value)
	case reflect.Struct:
		d.structure(path, node, into)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for key, entry := range d.entries(path, node) {
			value := reflect.New(into.Type().Elem()).Elem()
			if isNull(&entry) && value.Kind() != reflect.String && value.Kind() != reflect.Interface {
				d.fail(path.Key(key), &entry, "needs a value")
			}
			d.value(path.Key(key), &entry, value)
			into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), value)
		}
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			d.fail(path, node, "must be a list")
			return
		}
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.value(path.Index(i), item, into.Index(i))
		}
	default:
		d.scalar(path, node, into)
	}
}

func (d *decoder) scalar(path *field.Path, node *yaml.Node, into reflect.Value) {
	read := func(tags ...string) bool {
		return slices.Contains(tags, node.ShortTag()) && node.Decode(into.Addr().Interface()) == nil
	}
	switch into.Kind() {
	case reflect.String:
		if node.Kind != yaml.ScalarNode {
			d.fail(path, node, "must be text")
		}
		into.SetString(node.Value)
	case reflect.Bool:
		if !read("!!bool") {
			d.fail(path, node, "must be true or false")
		}
	case reflect.Float64:
		if !read("!!int", "!!float") || math.IsNaN(into.Float()) || math.IsInf(into.Float(), 0) {
			d.fail(path, node, "must be a number")
			into.SetZero()
		}
	default:
		// YAML reads 010 as eight.
		if len(node.Value) > 1 && node.Value[0] == '0' || !read("!!int") {
			d.fail(path, node, fmt.Sprintf("must be a whole number (%s) without quotes or leading zeros", into.Kind()))
		}
	}
}

func (d *decoder) custom(path *field.Path, node *yaml.Node, into json.Unmarshaler) {
	var value any
	d.value(path, node, reflect.ValueOf(&value).Elem())
	encoded, err := json.Marshal(value)
	if err == nil {
		err = into.UnmarshalJSON(encoded)
	}
	if err == nil {
		return
	}
	switch into.(type) {
	case *resource.Quantity:
		d.fail(path, node, "must be a quantity such as 600m or 512Mi")
	case *metav1.Duration:
		d.fail(path, node, "must be a duration such as 90m or 24h")
	default:
		d.fail(path, node, err.Error())
	}
}

func (d *decoder) structure(path *field.Path, node *yaml.Node, into reflect.Value) {
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(into.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" && !belowNamedField(into.Type(), f) {
			fields[name] = f.Index
		}
	}
	for key, entry := range d.entries(path, node) {
		if index, known := fields[key]; known {
			d.value(path.Child(key), &entry, into.FieldByIndex(index))
		} else {
			d.fail(path.Child(key), &entry, "unknown field; known here: "+strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
	}
}

// belowNamedField tells whether f is promoted from an embedded struct that has a key of its own, as ObjectMeta has.
func belowNamedField(parent reflect.Type, f reflect.StructField) bool {
	name, _, _ := strings.Cut(parent.Field(f.Index[0]).Tag.Get("json"), ",")
	return len(f.Index) > 1 && name != ""
}

func (d *decoder) entries(path *field.Path, node *yaml.Node) map[string]yaml.Node {
	var entries map[string]yaml.Node
	if node.Kind != yaml.MappingNode || node.Decode(&entries) != nil {
		d.fail(path, node, "must be a mapping")
	}
	return entries
}

// naturalType is the type for a part of the file that is passed on unchecked.
func naturalType(node *yaml.Node) reflect.Type {
	switch node.ShortTag() {
	case "!!map":
		return reflect.TypeFor[map[string]any]()
	case "!!seq":
		return reflect.TypeFor[[]any]()
	case "!!bool":
		return reflect.TypeFor[bool]()
	case "!!int":
		return reflect.TypeFor[int64]()
	case "!!float":
		return reflect.TypeFor[float64]()
	default:
		return reflect.TypeFor[string]()
	}
}

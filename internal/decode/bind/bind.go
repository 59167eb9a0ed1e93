// Package bind fills a struct from a document that an operator wrote, by its json tags. The usual decoders stop at the
// first fault, leave out its path, or turn the text 1.30 into 1.3.
package bind

import (
	"cmp"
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
	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/spelling"
)

// Fault is a part of the document that does not fit its Go type.
type Fault struct {
	Path    *field.Path
	Line    int
	Problem string
	// Nearest is set for an unknown key, to the known one that is most like it.
	Nearest *field.Path
}

// Covers reports whether a field path is the fault's, or below it.
func (f Fault) Covers(path string) bool {
	rest, found := strings.CutPrefix(path, f.Path.String())
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

type decoder struct {
	faults []Fault
	// fromJSON says that a number is no text, and that null is any type's zero value.
	fromJSON bool
}

// JSON fills into as Kubernetes' decoder would. Its faults have no useful line.
func JSON(document []byte, into any) ([]Fault, error) {
	var value any
	var root yaml.Node
	err := kubejson.UnmarshalCaseSensitivePreserveInts(document, &value)
	if err := cmp.Or(err, root.Encode(value)); err != nil {
		return nil, err
	}
	d := decoder{fromJSON: true}
	d.value(nil, &root, reflect.ValueOf(into).Elem())
	return d.faults, nil
}

func (d *decoder) fail(path *field.Path, node *yaml.Node, problem string) {
	d.faults = append(d.faults, Fault{Path: path, Line: node.Line, Problem: problem})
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
			if isNull(&entry) && !d.fromJSON && value.Kind() != reflect.String && value.Kind() != reflect.Interface {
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
		if node.Kind != yaml.ScalarNode || d.fromJSON && node.ShortTag() != "!!str" {
			d.fail(path, node, "must be text")
		}
		into.SetString(node.Value)
	case reflect.Bool:
		if !read("!!bool") {
			d.fail(path, node, "must be true or false")
		}
	case reflect.Float32, reflect.Float64:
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
	if _, isQuantity := into.(*resource.Quantity); isQuantity && err == nil {
		err = decode.CheckQuantity(string(encoded))
	}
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
			known := slices.Sorted(maps.Keys(fields))
			nearest, _ := spelling.Nearest(key, known)
			d.faults = append(d.faults,
				Fault{path.Child(key), entry.Line, "unknown field; known here: " + strings.Join(known, ", "), path.Child(nearest)})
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

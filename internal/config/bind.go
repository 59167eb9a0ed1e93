package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode/spelling"
)

// binder fills a struct from a parsed document. Unlike a decoder it finds every mistake, not only the first.
type binder struct {
	errors   field.ErrorList
	warnings []string
}

func (b *binder) bind(value any, target reflect.Value, path *field.Path) {
	if value == nil {
		return
	}
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		b.bind(value, target.Elem(), path)
	case kind == reflect.Struct && isObject && target.Type() != quantityType:
		b.bindStruct(object, target, path)
	case kind == reflect.Map && isObject:
		target.Set(reflect.MakeMap(target.Type()))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			element := reflect.New(target.Type().Elem()).Elem()
			b.bind(object[key], element, path.Key(key))
			target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), element)
		}
	case kind == reflect.Slice && isList:
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i, element := range list {
			b.bind(element, target.Index(i), path.Index(i))
		}
	default:
		text, err := json.Marshal(value)
		if err != nil || json.Unmarshal(text, target.Addr().Interface()) != nil {
			b.errors = append(b.errors, field.TypeInvalid(path, value, "must be "+describe(target.Type())))
		}
	}
}

func (b *binder) bindStruct(object map[string]any, target reflect.Value, path *field.Path) {
	var known []string
	for f := range target.Type().Fields() {
		known = append(known, f.Tag.Get("json"))
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if i := slices.Index(known, key); i >= 0 {
			b.bind(object[key], target.Field(i), path.Child(key))
			continue
		}
		nearest, _ := spelling.Nearest(key, known)
		b.warnings = append(b.warnings, fmt.Sprintf("unknown key %s is ignored; the nearest known key is %s", path.Child(key),
			path.Child(nearest)))
	}
}

var quantityType = reflect.TypeFor[resource.Quantity]()

func describe(t reflect.Type) string {
	if t == quantityType {
		return "a quantity such as 100Ki"
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Slice:
		return "a list"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Float32:
		return "a number"
	default:
		return "a whole number"
	}
}

package decode

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"example.com/garden-admission/internal/decode/rawjson"
)

// A plan fills target from the value at i, and gives the value's end or rawjson.Invalid. Plans walk down structs and
// skip what those do not name, several times faster than the library does. All other types are left to the library.
type plan func(data []byte, i, depth int, target reflect.Value) int

var plans sync.Map // by reflect.Type

func planFor(t reflect.Type) plan {
	if known, found := plans.Load(t); found {
		return known.(plan)
	}
	made := newPlan(t, map[reflect.Type]bool{})
	plans.Store(t, made)
	return made
}

func newPlan(t reflect.Type, enclosing map[reflect.Type]bool) plan {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[Raw]():
		return rawPlan
	case enclosing[t] || pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[json.UnmarshalerFrom]()) ||
		pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return libraryPlan
	}
	enclosing[t] = true
	defer delete(enclosing, t)
	switch t.Kind() {
	case reflect.String:
		return startingWith('"', stringPlan)
	case reflect.Struct:
		if fields, regular := fieldsOf(t, nil, enclosing); regular {
			return startingWith('{', structPlan(fields))
		}
	case reflect.Pointer:
		return startingWith('{', pointerPlan(newPlan(t.Elem(), enclosing)))
	}
	return libraryPlan
}

// startingWith leaves null and values of another type to the library.
func startingWith(first byte, usual plan) plan {
	return func(data []byte, i, depth int, target reflect.Value) int {
		if rawjson.At(data, i) == first {
			return usual(data, i, depth, target)
		}
		return libraryPlan(data, i, depth, target)
	}
}

func libraryPlan(data []byte, i, depth int, target reflect.Value) int {
	end := rawjson.Skip(data, i, depth)
	if end == rawjson.Invalid || json.Unmarshal(data[i:end], target.Addr().Interface(), asKubernetes) != nil {
		return rawjson.Invalid
	}
	return end
}

func rawPlan(data []byte, i, depth int, target reflect.Value) int {
	end := rawjson.Skip(data, i, depth)
	if end == rawjson.Invalid || data[i] == 'n' {
		target.SetZero()
	} else {
		target.SetBytes(data[i:end:end])
	}
	return end
}

func stringPlan(data []byte, i, depth int, target reflect.Value) int {
	end := rawjson.Skip(data, i, depth)
	if end != rawjson.Invalid {
		target.SetString(string(rawjson.Unquote(data[i:end])))
	}
	return end
}

func pointerPlan(element plan) plan {
	return func(data []byte, i, depth int, target reflect.Value) int {
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		return element(data, i, depth, target.Elem())
	}
}

type structField struct {
	name  string
	index []int
	plan  plan
}

func structPlan(fields []structField) plan {
	return func(data []byte, i, depth int, target reflect.Value) int {
		return rawjson.Members(data, i, func(quotedName []byte, value int) int {
			name := rawjson.Unquote(quotedName)
			for f := range fields {
				if field := &fields[f]; field.name == string(name) {
					return field.plan(data, value, depth+1, target.FieldByIndex(field.index))
				}
			}
			return rawjson.Skip(data, value, depth+1)
		})
	}
}

// fieldsOf gives false for a struct with more than plainly tagged fields and embedded structs.
func fieldsOf(t reflect.Type, path []int, enclosing map[reflect.Type]bool) (fields []structField, regular bool) {
	for f := range t.Fields() {
		index := slices.Concat(path, f.Index)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && f.Tag == "" && f.Type.Kind() == reflect.Struct:
			embedded, regular := fieldsOf(f.Type, index, enclosing)
			if !regular {
				return nil, false
			}
			fields = append(fields, embedded...)
		case !f.IsExported() || name == "" || name == "-" || options != "" && options != "omitempty":
			return nil, false
		default:
			fields = append(fields, structField{name, index, newPlan(f.Type, enclosing)})
		}
	}
	names := map[string]bool{}
	for _, field := range fields {
		names[field.name] = true
	}
	return fields, len(names) == len(fields)
}

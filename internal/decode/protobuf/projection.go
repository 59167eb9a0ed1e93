// Package protobuf reads what an API server sends as protobuf, and gives the JSON that the server would have sent, less
// the fields that nobody reads. So one struct and one decoder serve both encodings.
package protobuf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Projection picks from an API type's messages the fields that a struct names in its json tags.
type Projection struct {
	kind   string
	fields []field
}

// Removed gives, for an API type, a struct of the fields that it has lost and that older servers still send.
type Removed map[reflect.Type]reflect.Type

// NewProjection finds each field of target in the API type, by its JSON path, and takes its number from the protobuf
// tag there. It fails for a field that protobuf cannot deliver as JSON would.
func NewProjection(target, api reflect.Type, removed Removed) (*Projection, error) {
	fields, err := removed.fields(target, api, api.Name())
	if err != nil {
		return nil, err
	}
	return &Projection{api.Name(), fields}, nil
}

// field is one field of a message that is read.
type field struct {
	number protowire.Number
	// key is the start of the JSON member: the quoted name and a colon.
	key       string
	write     func(w *writer, f *field, data []byte)
	omitEmpty bool
	fields    []field  // of a message
	mapKeys   []string // of a map that is picked from
	// For the generated code: the message's type, the field's place in it, and a struct of that field alone.
	message, alone reflect.Type
	index          int
}

func (r Removed) fields(target, api reflect.Type, path string) ([]field, error) {
	wanted := map[string]reflect.Type{}
	if err := addMembers(wanted, target, path); err != nil {
		return nil, err
	}
	fields, err := r.take(wanted, api, path)
	if err == nil && len(wanted) > 0 {
		err = fmt.Errorf("%s has no protobuf field for %q", path, slices.Sorted(maps.Keys(wanted)))
	}
	return fields, err
}

// addMembers adds the types of a struct's JSON members, by name.
func addMembers(members map[string]reflect.Type, t reflect.Type, path string) error {
	for f := range t.Fields() {
		switch name := jsonName(f); {
		case f.Anonymous && name == "" && element(f.Type).Kind() == reflect.Struct:
			if err := addMembers(members, element(f.Type), path); err != nil {
				return err
			}
		case !f.IsExported() && !f.Anonymous || name == "-":
		case members[cmp.Or(name, f.Name)] != nil:
			return fmt.Errorf("%s.%s is read into two fields", path, name)
		default:
			members[cmp.Or(name, f.Name)] = f.Type
		}
	}
	return nil
}

// take gives the fields of a message that are wanted, and deletes them from wanted.
func (r Removed) take(wanted map[string]reflect.Type, message reflect.Type, path string) (fields []field, err error) {
	for source := range message.Fields() {
		var f field
		switch name := jsonName(source); {
		case numberOf(source) == 0:
			continue
		case source.Anonymous && name == "" && source.Type.Kind() == reflect.Struct:
			f.write = (*writer).inline
			if f.fields, err = r.take(wanted, source.Type, path); err == nil && len(f.fields) == 0 {
				continue
			}
		case wanted[name] != nil:
			f, err = r.field(wanted[name], message, source, path+"."+name)
			delete(wanted, name)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		f.number = numberOf(source)
		fields = append(fields, f)
	}
	if r[message] == nil {
		return fields, nil
	}
	older, err := r.take(wanted, r[message], path)
	return append(fields, older...), err
}

func (r Removed) field(target, message reflect.Type, source reflect.StructField, path string) (f field, err error) {
	f.key = strconv.Quote(jsonName(source)) + ":"
	from, to := source.Type, element(target)
	picks := to.Kind() == reflect.Struct && !implements[json.Unmarshaler](to)
	repeated := from.Kind() == reflect.Slice
	switch inner := element(from); {
	case inner.Kind() == reflect.String && !repeated && !implements[json.Marshaler](inner):
		f.write = (*writer).text
		f.omitEmpty = from.Kind() == reflect.String && strings.Contains(source.Tag.Get("json"), ",omit")
	case picks && inner.Kind() == reflect.Struct && !implements[json.Marshaler](inner):
		if f.write = (*writer).object; repeated {
			f.write = (*writer).objects
		}
		f.fields, err = r.fields(to, inner, path)
	case picks && from == reflect.TypeFor[map[string]string]():
		keys := map[string]reflect.Type{}
		err = addMembers(keys, to, path)
		f.write, f.mapKeys = (*writer).entries, slices.Collect(maps.Keys(keys))
	case !isLeaf(from):
		// The generated code would drop what a newer server has added, which JSON would keep.
		err = fmt.Errorf("%s is a message, which must be read into a struct that names its fields", path)
	case !implements[unmarshaler](message):
		err = fmt.Errorf("%s needs generated code, which a removed field does not have", path)
	default:
		f.write, f.message, f.index = (*writer).generated, message, source.Index[0]
		f.alone = reflect.StructOf([]reflect.StructField{{Name: source.Name, Type: from, Tag: source.Tag}})
	}
	return f, err
}

// isLeaf reports whether a type's JSON has no fields that an API version could add.
func isLeaf(t reflect.Type) bool {
	if t = element(t); t.Kind() == reflect.Map {
		return isLeaf(t.Elem())
	}
	return t.Kind() != reflect.Struct || implements[json.Marshaler](t)
}

// element looks through pointers and slices.
func element(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

// numberOf reads a tag such as "bytes,3,opt,name=secretRef". It gives 0 for a field that is not sent.
func numberOf(f reflect.StructField) protowire.Number {
	_, rest, _ := strings.Cut(f.Tag.Get("protobuf"), ",")
	digits, _, _ := strings.Cut(rest, ",")
	number, _ := strconv.ParseInt(digits, 10, 32)
	return protowire.Number(number)
}

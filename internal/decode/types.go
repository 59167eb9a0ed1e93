package decode

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// expected says what a value must be, by the name of its Go type or else by its kind.
var expected = map[string]string{
	"Quantity": "a quantity such as 600m or 512Mi", "Duration": "a duration such as 90m or 24h",
	"IntOrString": "a number or a name", "struct": "a mapping", "map": "a mapping", "slice": "a list", "string": "text",
	"bool": "true or false", "float32": "a number without quotes", "float64": "a number without quotes",
}

var pointerIndex = regexp.MustCompile(`/(\d+)\b`)

// Path words a JSON pointer as Kubernetes words a field's path.
func Path(pointer string) string {
	return strings.TrimPrefix(strings.ReplaceAll(pointerIndex.ReplaceAllString(pointer, "[$1]"), "/", "."), ".")
}

// WrongType says what the value at a JSON pointer must be, without quoting it.
func WrongType(pointer string, wanted reflect.Type) error {
	for wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	what := cmp.Or(expected[wanted.Name()], expected[wanted.Kind().String()],
		"a whole number that fits "+wanted.Kind().String()+", without quotes or leading zeros")
	if wanted == reflect.TypeFor[[]byte]() {
		what = "text in base64"
	}
	return fmt.Errorf("%.200s: must be %s", Path(pointer), what)
}

// Keys lists the paths of a type's keys, at any depth below path. A list's items stand as [].
func Keys(t reflect.Type, path string) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return Keys(t.Elem(), path)
	case reflect.Slice:
		return Keys(t.Elem(), path+"[]")
	case reflect.Struct:
		for _, f := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				key := strings.TrimPrefix(path+"."+name, ".")
				keys = append(append(keys, key), Keys(f.Type, key)...)
			}
		}
	}
	return keys
}

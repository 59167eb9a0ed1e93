package input

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/words"
)

// expected says what a value must be, by the name of its Go type or else by its kind.
var expected = map[string]string{
	"Quantity": "a quantity such as 600m or 512Mi", "Duration": "a duration such as 90m or 24h",
	"IntOrString": "a number or a name", "struct": "a mapping", "map": "a mapping", "slice": "a list",
	"string": "text", "bool": "true or false", "float64": "a number without quotes",
	"int":   "a whole number without quotes or leading zeros",
	"int32": "a whole number up to 2147483647, without quotes or leading zeros",
}

// decode fills target. Its error quotes no value, which might be a credential.
func (c converted) decode(target any, options ...json.Options) error {
	err := json.Unmarshal(c.json, target, json.JoinOptions(options...), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(c.textAsTyped),
		json.UnmarshalFunc(checkedQuantity),
		// The default would round a plugin's large whole numbers.
		json.UnmarshalFunc(func(text []byte, into *map[string]any) error { return utiljson.Unmarshal(text, into) }),
	)))
	fault, found := errors.AsType[*json.SemanticError](err)
	if !found {
		return err
	}
	var path *field.Path
	for key := range fault.JSONPointer.Tokens() {
		if i, err := strconv.Atoi(key); err == nil {
			path = path.Index(i)
		} else {
			path = path.Child(words.Printable(key))
		}
	}
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%s: unknown key; known here: %s", path, strings.Join(keysOf(fault.GoType), ", "))
	}
	wanted := fault.GoType
	if wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	return fmt.Errorf("%s: must be %s", path,
		cmp.Or(expected[wanted.Name()], expected[wanted.Kind().String()], "of the type "+wanted.String()))
}

func (c converted) textAsTyped(in *jsontext.Decoder, into *string) error {
	if kind := in.PeekKind(); kind != '0' && kind != 't' && kind != 'f' {
		return errors.ErrUnsupported
	}
	err := in.SkipValue()
	*into = c.typed[in.InputOffset()]
	return err
}

// checkedQuantity refuses null, which would count as 0, and exponents that take hours to compare.
func checkedQuantity(text []byte, into *resource.Quantity) error {
	if string(text) == "null" || decode.CheckQuantity(string(text)) != nil {
		return resource.ErrFormatWrong
	}
	return into.UnmarshalJSON(text)
}

func keysOf(structure reflect.Type) (keys []string) {
	for f := range structure.Fields() {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		} else if f.Anonymous {
			keys = append(keys, keysOf(f.Type)...)
		}
	}
	return keys
}

package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/words"
)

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
	pointer := words.Printable(string(fault.JSONPointer))
	if errors.Is(err, json.ErrUnknownName) {
		known := slices.DeleteFunc(decode.Keys(fault.GoType, ""), func(key string) bool { return strings.Contains(key, ".") })
		return fmt.Errorf("%s: unknown key; known here: %s", decode.Path(pointer), strings.Join(known, ", "))
	}
	return decode.WrongType(pointer, fault.GoType)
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

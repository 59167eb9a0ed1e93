// Package decode reads JSON as Kubernetes does, into structs that name only the fields a rule needs.
// Its errors never quote the input, which may be a Secret.
package decode

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/decode/rawjson"
)

// asKubernetes makes the library agree with sigs.k8s.io/json.
var asKubernetes = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsonv1.MergeWithLegacySemantics(true),
	jsonv1.ParseBytesWithLooseRFC4648(true),
	jsonv1.FormatBytesWithLegacySemantics(true),
	checkedQuantities,
)

// Raw is an undecoded value. It points into the input, and null leaves it empty.
type Raw []byte

// UnmarshalJSON keeps the value without copying it.
func (r *Raw) UnmarshalJSON(value []byte) error {
	*r = nil
	if string(value) != "null" {
		*r = value
	}
	return nil
}

// Into decodes data into the fields that target, a pointer, has.
func Into(data []byte, target any) error {
	value := reflect.ValueOf(target).Elem()
	if rawjson.Whole(data, planFor(value.Type())(data, rawjson.Space(data, 0), 0, value)) {
		return nil
	}
	// A plan knows only that it failed; the library knows why.
	return withoutInput(json.Unmarshal(data, target, asKubernetes))
}

// Salvage is Into, except that after a value of the wrong type it still fills the other fields.
func Salvage(data []byte, target any) error {
	err := Into(data, target)
	if err != nil {
		_ = kubejson.UnmarshalCaseSensitivePreserveInts(data, target) // fails as Into did, but goes on to the end
	}
	return err
}

func withoutInput(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("the JSON ends too early")
		case strings.Contains(syntax.Err.Error(), "max depth"):
			return errors.New("the JSON is nested more than 10000 deep")
		}
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" && wrong.GoType != nil {
		return WrongType(string(wrong.JSONPointer), wrong.GoType)
	}
	return errors.New("the JSON value has the wrong type")
}

package decode

import (
	"bytes"
	"context"
	"errors"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubejson "sigs.k8s.io/json"
)

var errQuantity = limitError("a quantity may have 64 characters and an exponent of 3 digits at most")

var hugeExponent = regexp.MustCompile(`[eE][+-]?[0-9]{4}`)

// CheckQuantity refuses what could take hours to parse or compare as a quantity, such as 1e999999999.
func CheckQuantity(text string) error {
	if len(text) > 64 || hugeExponent.MatchString(text) {
		return errQuantity
	}
	return nil
}

var checkedQuantities = json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, into *resource.Quantity) error {
	if err := CheckQuantity(string(text)); err != nil {
		return err
	}
	return into.UnmarshalJSON(text)
}))

var asAPITypes = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.MatchCaseInsensitiveNames(false), checkedQuantities)

// Whole decodes all of a tenant's JSON into an API type, within the limits on entries and quantities.
func Whole(data []byte, target any) error {
	if entriesAtMost(data) > mostEntries {
		return errTooComplex
	}
	err := json.Unmarshal(data, target, asAPITypes)
	if errors.Is(err, errQuantity) {
		return errQuantity
	}
	return withoutInput(err)
}

// Tree decodes all of a tenant's JSON into maps and slices, within the limit on entries. Whole numbers stay exact.
func Tree(data []byte) (tree any, err error) {
	if entriesAtMost(data) > mostEntries {
		return nil, errTooComplex
	}
	if kubejson.UnmarshalCaseSensitivePreserveInts(data, &tree) != nil {
		return nil, errors.New("it is not valid JSON")
	}
	return tree, nil
}

// EncodedLength gives the length that encoding/json would give JSON after decoding it. Past the limit on entries,
// where decoding would cost too much, numbers and repeated keys count as they are written. It may wait for a slot.
func EncodedLength(ctx context.Context, data []byte) (int, error) {
	pastLimit := 2*len(data) > mostEntries && entriesAtMost(data) > mostEntries
	text, err := jsontext.AppendFormat(make([]byte, 0, len(data)), data,
		jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(pastLimit),
		jsontext.CanonicalizeRawInts(!pastLimit), jsontext.CanonicalizeRawFloats(!pastLimit))
	if pastLimit || err == nil && bytes.Equal(text, data) { // an API server writes it in that form already
		return len(text), withoutInput(err)
	}
	err = InSlot(ctx, len(data), func() error {
		tree, err := Tree(data)
		if err == nil {
			text, err = jsonv1.Marshal(tree)
		}
		return err
	})
	return len(text), err
}

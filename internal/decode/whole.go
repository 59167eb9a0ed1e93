package decode

import (
	"errors"
	"regexp"

	"github.com/go-json-experiment/json"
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

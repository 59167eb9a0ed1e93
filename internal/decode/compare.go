package decode

import (
	"bytes"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/garden-admission/internal/decode/rawjson"
)

// These limits and mostEntries bound a comparison's memory and time. Past them, values must be spelt alike.
const (
	mostMembers       = 1000
	deepestComparison = 16
)

// quantityMaps are the keys under which Kubernetes and Gardener keep quantities by name.
var quantityMaps = []string{"capacity", "limits", "maxAllowed", "minAllowed", "requests", "reserved"}

// Members splits a JSON object, without decoding its values. No JSON at all, like null, has no members. It fails for
// any other value, and for more than 1,000 members.
func Members(data []byte) (members map[string]Raw, ok bool) { return split(data, '{') }

// split gives an object's members by name, or an array's elements by index.
func split(data []byte, opener byte) (map[string]Raw, bool) {
	parts, start := map[string]Raw{}, rawjson.Space(data, 0)
	keep := func(key string, value int) int {
		end := rawjson.Skip(data, value, 0)
		if end == rawjson.Invalid || len(parts) == mostMembers {
			return rawjson.Invalid
		}
		parts[key] = data[value:end]
		return end
	}
	switch {
	case len(data) == 0 || string(data) == "null":
		return parts, true
	case opener == '[':
		return parts, rawjson.Whole(data, rawjson.Elements(data, start, func(value int) int {
			return keep(strconv.Itoa(len(parts)), value)
		}))
	}
	return parts, rawjson.Whole(data, rawjson.Members(data, start, func(name []byte, value int) int {
		return keep(string(rawjson.Unquote(name)), value)
	}))
}

// Equivalent reports whether two JSON values mean the same to Kubernetes: the order of keys does not count, an empty
// value is as good as none, and numbers and quantities compare by value.
func Equivalent(a, b []byte) bool {
	return bytes.Equal(a, b) || max(entriesAtMost(a), entriesAtMost(b)) <= mostEntries && equivalent(a, b, nil)
}

func equivalent(a, b []byte, path []string) bool {
	if bytes.Equal(a, b) {
		return true
	}
	for _, opener := range []byte("{[") {
		if rawjson.At(a, 0) != opener && rawjson.At(b, 0) != opener {
			continue
		}
		ofA, okA := split(a, opener)
		ofB, okB := split(b, opener)
		if !okA || !okB || len(path) == deepestComparison || opener == '[' && len(ofA) != len(ofB) {
			return false
		}
		for key, value := range ofA {
			if !equivalent(value, ofB[key], append(path, key)) {
				return false
			}
			delete(ofB, key)
		}
		for key, value := range ofB {
			if !equivalent(nil, value, append(path, key)) {
				return false
			}
		}
		return true
	}
	var textA, textB string
	areTexts := (len(a) == 0 || Into(a, &textA) == nil) && (len(b) == 0 || Into(b, &textB) == nil)
	if !areTexts {
		return sameQuantity(string(a), string(b)) // every JSON number is one
	}
	return textA == textB ||
		len(path) > 1 && slices.Contains(quantityMaps, path[len(path)-2]) && sameQuantity(textA, textB)
}

func sameQuantity(a, b string) bool {
	if CheckQuantity(a) != nil || CheckQuantity(b) != nil {
		return false
	}
	first, errA := resource.ParseQuantity(a)
	second, errB := resource.ParseQuantity(b)
	return errA == nil && errB == nil && first.Equal(second)
}

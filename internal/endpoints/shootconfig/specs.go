package shootconfig

import (
	"bytes"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/rawjson"
)

// sameSpec compares two Shoots' specs by meaning. If it cannot tell, they differ.
func sameSpec(old, shoot []byte) bool {
	var before, after struct {
		Spec decode.Raw `json:"spec"`
	}
	return decode.Into(old, &before) == nil && decode.Into(shoot, &after) == nil &&
		decode.Equivalent(before.Spec, after.Spec)
}

// sameFromSpecOn recognises the commonest update, which changes only metadata, without decoding either object.
// An API server writes metadata first, so the two then end in the same text, from the comma before spec on.
func sameFromSpecOn(old, shoot []byte) (same bool) {
	const start = `,"spec":`
	rawjson.Members(shoot, 0, func(_ []byte, value int) int {
		if !bytes.HasSuffix(shoot[:value], []byte(start)) {
			return rawjson.Skip(shoot, value, 1)
		}
		same = bytes.HasSuffix(old, shoot[value-len(start):])
		return rawjson.Invalid // which ends the walk
	})
	return same
}

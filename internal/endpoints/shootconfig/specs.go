package shootconfig

import (
	"bytes"
	"context"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/rawjson"
)

// sameSpec compares two Shoots' specs by meaning. If it cannot tell, they differ.
func sameSpec(ctx context.Context, old, shoot []byte) bool {
	var raw [2]struct {
		Spec decode.Raw `json:"spec"`
	}
	if decode.Into(old, &raw[0]) != nil || decode.Into(shoot, &raw[1]) != nil {
		return false
	}
	return bytes.Equal(raw[0].Spec, raw[1].Spec) || decode.HoldsInSlot(ctx, len(old)+len(shoot), func() bool {
		var specs [2]gardencorev1beta1.ShootSpec
		return decode.Whole(raw[0].Spec, &specs[0]) == nil && decode.Whole(raw[1].Spec, &specs[1]) == nil &&
			equality.Semantic.DeepEqual(specs[0], specs[1])
	})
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

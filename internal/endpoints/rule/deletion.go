package rule

import (
	"bytes"
	"context"
	"maps"
	"reflect"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
)

const (
	confirmation    = "confirmation.gardener.cloud/deletion"
	longestSideNote = 1024
)

// sideNotes are the annotations that come with a confirmation.
var sideNotes = []string{"deletion.gardener.cloud/confirmed-by", "gardener.cloud/timestamp"}

// IsDeletionStep reports whether an UPDATE does nothing but remove finalizers or confirm deletion.
// An object that breaks a rule must still be able to go.
func (c *Call) IsDeletionStep(ctx context.Context) (isStep bool) {
	if c.Operation == admissionv1.Update {
		_ = decode.InSlot(ctx, len(c.Object)+len(c.OldObject), func() error { // without a slot, it is no such step
			isStep = c.onlyStepsTowardsDeletion()
			return nil
		})
	}
	return isStep
}

func (c *Call) onlyStepsTowardsDeletion() bool {
	object, err := gardener.MetadataOf(c.Object)
	old, oldErr := gardener.MetadataOf(c.OldObject)
	if err != nil || oldErr != nil {
		return false
	}
	remaining := map[string]int{}
	for _, finalizer := range old.Finalizers {
		remaining[finalizer]++
	}
	for _, finalizer := range object.Finalizers {
		if remaining[finalizer]--; remaining[finalizer] < 0 {
			return false
		}
	}
	removed := len(object.Finalizers) < len(old.Finalizers)
	annotations, oldAnnotations := object.Annotations, old.Annotations
	confirmed := annotations[confirmation] == "true"
	if !removed && (!confirmed || oldAnnotations[confirmation] == "true") {
		return false
	}
	if confirmed {
		for _, key := range append([]string{confirmation}, sideNotes...) {
			if len(annotations[key]) <= longestSideNote {
				delete(annotations, key)
				delete(oldAnnotations, key)
			}
		}
	}
	return maps.Equal(annotations, oldAnnotations) && sameBut(c.Object, c.OldObject, "status", "metadata") &&
		sameBut(metadataOf(c.Object), metadataOf(c.OldObject), "managedFields", "finalizers", "annotations")
}

func metadataOf(object []byte) []byte {
	var part struct {
		Metadata decode.Raw `json:"metadata"`
	}
	_ = decode.Into(object, &part) // it has been decoded before
	return part.Metadata
}

// sameBut compares two JSON objects, some members apart. An API server spells an unchanged member alike in both, so
// one of any size is recognised without being decoded.
func sameBut(object, old []byte, ignored ...string) bool {
	var members, oldMembers map[string]decode.Raw
	if decode.Into(object, &members) != nil || decode.Into(old, &oldMembers) != nil {
		return false
	}
	for _, name := range ignored {
		delete(members, name)
		delete(oldMembers, name)
	}
	return maps.EqualFunc(members, oldMembers, func(value, oldValue decode.Raw) bool {
		if bytes.Equal(value, oldValue) {
			return true
		}
		tree, err := decode.Tree(value)
		oldTree, oldErr := decode.Tree(oldValue)
		return err == nil && oldErr == nil && reflect.DeepEqual(tree, oldTree)
	})
}

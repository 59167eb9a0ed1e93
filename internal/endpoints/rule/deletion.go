package rule

import (
	"maps"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/decode"
)

const (
	confirmation    = "confirmation.gardener.cloud/deletion"
	longestSideNote = 1024
)

// sideNotes are the annotations that come with a confirmation.
var sideNotes = []string{"deletion.gardener.cloud/confirmed-by", "gardener.cloud/timestamp"}

type deletionMarks struct {
	Metadata struct {
		Finalizers  []string          `json:"finalizers"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
}

// IsDeletionStep reports whether an UPDATE does nothing but remove finalizers or confirm deletion.
// An object that breaks a rule must still be able to go.
func (c *Call) IsDeletionStep() bool {
	var object, old deletionMarks
	if c.Operation != admissionv1.Update || decode.Into(c.Object, &object) != nil ||
		decode.Into(c.OldObject, &old) != nil {
		return false
	}
	remaining := slices.Clone(old.Metadata.Finalizers)
	for _, finalizer := range object.Metadata.Finalizers {
		i := slices.Index(remaining, finalizer)
		if i < 0 {
			return false
		}
		remaining = slices.Delete(remaining, i, i+1)
	}
	annotations, oldAnnotations := object.Metadata.Annotations, old.Metadata.Annotations
	confirmed := annotations[confirmation] == "true"
	if len(remaining) == 0 && (!confirmed || oldAnnotations[confirmation] == "true") {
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
	rest := withoutDeletionMarks(c.Object)
	return maps.Equal(annotations, oldAnnotations) && rest != nil &&
		reflect.DeepEqual(rest, withoutDeletionMarks(c.OldObject))
}

func withoutDeletionMarks(data []byte) map[string]any {
	var object map[string]any
	if kubejson.UnmarshalCaseSensitivePreserveInts(data, &object) != nil {
		return nil
	}
	delete(object, "status")
	if metadata, isMap := object["metadata"].(map[string]any); isMap {
		delete(metadata, "managedFields")
		delete(metadata, "finalizers")
		delete(metadata, "annotations")
	}
	return object
}

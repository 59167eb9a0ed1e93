package recorded

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/test/internal/rig"
)

// change is a step of a JSON patch, which leaves the rest of a suite as it is written.
type change struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// record rewrites a suite's file if the program gives other verdicts, and says how many differed.
func record(t *testing.T, program, file string) int {
	text := unpack(t, os.DirFS(filepath.Dir(file)), filepath.Base(file))
	garden := rig.StartGarden(t)
	suite := parse(t, text, store(t, garden, text))
	garden.AwaitCaches(t)
	servers := map[string]rig.Caller{}
	withLimits := func(limits json.RawMessage) rig.Caller {
		if _, started := servers[string(limits)]; !started {
			server := rig.NewServer(t, garden.Kubeconfig)
			server.Program, server.Config["unknownRequests"] = program, "deny"
			server.Section("hardening")["mode"] = "audit"
			server.Section("gardenClientConnection")["contentType"] = "application/json" // CRDs speak no protobuf
			server.Section("server")["resourceAdmissionConfiguration"] = limits
			servers[string(limits)] = server.Start(t).WaitReady(t).Caller
		}
		return servers[string(limits)]
	}
	// Gardener's controller is ready before its graphs are built, so only answers that it repeats count.
	changes := suite.changes(t, withLimits)
	rig.Eventually(t, "the controller answers the same twice", func() bool {
		before := changes
		changes = suite.changes(t, withLimits)
		return reflect.DeepEqual(before, changes)
	})
	for _, c := range changes {
		t.Logf("%s is now %+v", c.Path, c.Value)
	}
	if len(changes) > 0 {
		patch, err := json.Marshal(changes)
		rig.Must(t, err)
		write(t, file, applied(t, patch, text))
	}
	return len(changes)
}

// store creates a suite's objects, each after those whose UID it names, and gives the UIDs that they got.
func store(t *testing.T, garden *rig.Garden, text []byte) (uidOf func(reference string) string) {
	var suite struct{ Objects []*unstructured.Unstructured }
	rig.Must(t, json.Unmarshal(text, &suite))
	uids := map[string]string{}
	uidOf = func(name string) string {
		if uid, stored := uids[name]; stored {
			return uid
		}
		i := slices.IndexFunc(suite.Objects, func(o *unstructured.Unstructured) bool { return reference(o) == name })
		if uids[name] = ""; i < 0 {
			return ""
		}
		uidOf("Namespace//" + suite.Objects[i].GetNamespace())
		text, err := suite.Objects[i].MarshalJSON()
		rig.Must(t, err)
		object := &unstructured.Unstructured{}
		rig.Must(t, object.UnmarshalJSON(withUIDs(text, uidOf)))
		terminating := object.GetDeletionTimestamp() != nil
		if terminating {
			object.SetFinalizers([]string{"gardener.cloud/held"})
		}
		rig.Must(t, garden.Admin.Create(t.Context(), object))
		if terminating {
			rig.Must(t, garden.Admin.Delete(t.Context(), object.DeepCopy()))
		}
		uids[name] = string(object.GetUID())
		return uids[name]
	}
	for _, object := range suite.Objects {
		uidOf(reference(object))
	}
	return uidOf
}

func (s *Suite) changes(t *testing.T, withLimits func(json.RawMessage) rig.Caller) (changes []change) {
	for i, c := range s.Cases {
		if c.Corrected != nil {
			continue
		}
		if got := verdict(t, withLimits(c.Limits), c); !reflect.DeepEqual(got, c.Want) {
			changes = append(changes, change{"add", fmt.Sprintf("/cases/%d/want", i), got})
		}
	}
	for i, row := range s.Rows {
		allowed := slices.DeleteFunc(slices.Clone(row.Verbs), func(verb string) bool {
			review := s.Review(row, verb)
			review.TypeMeta = metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview"}
			return !withLimits(nil).Authorize(t, row.Path, review).Allowed
		})
		if row.Corrected == nil && !slices.Equal(allowed, row.Allowed) {
			changes = append(changes, change{"add", fmt.Sprintf("/rows/%d/allowed", i), allowed})
		}
	}
	return changes
}

func verdict(t *testing.T, caller rig.Caller, c Case) Verdict {
	response := caller.Admit(t, c.Path, c.Review)
	if !response.Allowed {
		return Verdict{Code: response.Result.Code}
	} else if len(response.Patch) == 0 {
		return Verdict{Allowed: true}
	}
	var review admissionv1.AdmissionReview
	rig.Must(t, json.Unmarshal(c.Review, &review))
	var before, after metav1.PartialObjectMetadata
	rig.Must(t, json.Unmarshal(review.Request.Object.Raw, &before))
	rig.Must(t, json.Unmarshal(applied(t, response.Patch, review.Request.Object.Raw), &after))
	if maps.Equal(before.Labels, after.Labels) {
		return Verdict{Allowed: true}
	}
	return Verdict{Allowed: true, Labels: labels.Merge(after.Labels, nil)} // never nil, which stands for no patch
}

func applied(t *testing.T, patchText, document []byte) []byte {
	patch, err := jsonpatch.DecodePatch(patchText)
	rig.Must(t, err)
	document, err = patch.ApplyWithOptions(document, &jsonpatch.ApplyOptions{})
	rig.Must(t, err)
	return document
}

func write(t *testing.T, file string, text []byte) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(text)
	rig.Must(t, errors.Join(err, packer.Close()))
	rig.Must(t, os.WriteFile(file, packed.Bytes(), 0o644))
}

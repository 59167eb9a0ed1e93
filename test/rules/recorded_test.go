// Package rules_test holds the endpoints to their rules, in process.
package rules_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/pkg/handlers"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

const header = "apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1\nkind: " +
	"AdmissionControllerConfiguration\n"

func asRecorded(t *testing.T, garden fs.FS, limits json.RawMessage) rig.Caller {
	settings := fmt.Sprintf(
		"hardening: {mode: audit}\nunknownRequests: deny\nserver:\n  resourceAdmissionConfiguration: %s", limits)
	handler, err := handlers.New(t.Context(), handlers.Options{Config: []byte(header + settings), Manifests: garden})
	rig.Must(t, err)
	return rig.InProcess(handler)
}

func TestRecordedVerdicts(t *testing.T) {
	for _, name := range recorded.Names() {
		t.Run(name, func(t *testing.T) {
			suite := recorded.Read(t, name)
			if len(suite.Cases)+len(suite.Rows) == 0 {
				t.Fatal("the suite is empty")
			}
			garden := suite.Manifests(t)
			callers := map[string]rig.Caller{"": asRecorded(t, garden, nil)}
			for _, c := range suite.Cases {
				if _, made := callers[string(c.Limits)]; !made {
					callers[string(c.Limits)] = asRecorded(t, garden, c.Limits)
				}
				replay(t, callers[string(c.Limits)], c)
			}
			for _, row := range suite.Rows {
				allowed := slices.DeleteFunc(slices.Clone(row.Verbs), func(verb string) bool {
					return !callers[""].Authorize(t, row.Path, suite.Review(row, verb)).Allowed
				})
				if !slices.Equal(allowed, row.Allowed) {
					t.Errorf("%s, %+v: allows %v, want %v", row.User, row.Target, allowed, row.Allowed)
				}
			}
		})
	}
}

func replay(t *testing.T, caller rig.Caller, c recorded.Case) {
	var review admissionv1.AdmissionReview
	rig.Must(t, json.Unmarshal(c.Review, &review))
	response := caller.Admit(t, c.Path, c.Review)
	if response.Allowed != c.Want.Allowed || !response.Allowed && response.Result.Code != c.Want.Code ||
		response.UID != review.Request.UID {
		t.Errorf("%s: got %+v, want %+v", c.Name, response, c.Want)
	}
	if (response.Patch == nil) != (c.Want.Labels == nil) {
		t.Errorf("%s: got the patch %q, want the labels %v", c.Name, response.Patch, c.Want.Labels)
	} else if response.Patch != nil {
		if labels := labelsAfter(t, review.Request.Object.Raw, response.Patch); !maps.Equal(labels, c.Want.Labels) {
			t.Errorf("%s: the labels become %v, want %v", c.Name, labels, c.Want.Labels)
		}
	}
}

func labelsAfter(t *testing.T, object, patchText []byte) map[string]string {
	patch, err := jsonpatch.DecodePatch(patchText)
	rig.Must(t, err)
	object, err = patch.Apply(object)
	rig.Must(t, err)
	var patched unstructured.Unstructured
	rig.Must(t, json.Unmarshal(object, &patched.Object))
	return patched.GetLabels()
}

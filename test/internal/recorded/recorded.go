// Package recorded reads the recorded cases: model-written requests, with the verdicts that Gardener v1.150's own
// admission controller gave them. Where we differ on purpose, a case is marked corrected and holds our verdict.
package recorded

import (
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"example.com/garden-admission/test/internal/rig"
)

//go:embed testdata
var files embed.FS

// Suite is a garden with either admission cases or authorization rows. Both assume audit mode and unknownRequests:
// deny.
type Suite struct {
	Objects []*unstructured.Unstructured
	Cases   []Case
	Users   map[string]rig.User
	Rows    []Row
}

// Case is an AdmissionReview and its verdict.
type Case struct {
	Name, Path     string
	Review, Limits json.RawMessage
	Want           Verdict
	// Corrected, if set, says why the verdict is not that of Gardener's controller.
	Corrected any
}

// Verdict is what a client can rely on.
type Verdict struct {
	Allowed bool  `json:"allowed"`
	Code    int32 `json:"code,omitzero"`
	// Labels are the object's after the patch, if there is one.
	Labels map[string]string `json:"labels,omitzero"`
}

// Row says which of the Verbs a user may use on a target.
type Row struct {
	Path, User string
	Target     struct {
		authorizationv1.ResourceAttributes
		Selectors authorizationv1.ResourceAttributes
	}
	Verbs, Allowed []string
	Corrected      any
}

// Names lists the suites.
func Names() []string {
	names, _ := fs.Glob(files, "testdata/*.json.gz") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".json.gz")
	}
	return names
}

var uidPlaceholder = regexp.MustCompile(`\$\{uid:([^}]+)\}`)

// reference is how a placeholder names an object.
func reference(object *unstructured.Unstructured) string {
	return object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName()
}

func madeUpUID(reference string) string {
	sum := sha256.Sum256([]byte(reference))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// Read reads a suite, and gives its objects UIDs.
func Read(t testing.TB, name string) *Suite {
	t.Helper()
	suite := parse(t, unpack(t, files, "testdata/"+name+".json.gz"), madeUpUID)
	for _, object := range suite.Objects {
		object.SetUID(types.UID(madeUpUID(reference(object))))
	}
	return suite
}

func unpack(t testing.TB, folder fs.FS, name string) []byte {
	t.Helper()
	file, err := folder.Open(name)
	rig.Must(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	rig.Must(t, err)
	text, err := io.ReadAll(unpacked)
	rig.Must(t, err)
	return text
}

func withUIDs(text []byte, uidOf func(reference string) string) []byte {
	return uidPlaceholder.ReplaceAllFunc(text, func(match []byte) []byte {
		return []byte(uidOf(string(uidPlaceholder.FindSubmatch(match)[1])))
	})
}

func parse(t testing.TB, text []byte, uidOf func(reference string) string) *Suite {
	t.Helper()
	suite := &Suite{}
	rig.Must(t, json.Unmarshal(withUIDs(text, uidOf), suite))
	for i := range suite.Rows {
		if suite.Rows[i].Verbs == nil {
			suite.Rows[i].Verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
		}
	}
	return suite
}

// Manifests gives the suite's garden as files.
func (s *Suite) Manifests(t testing.TB) fs.FS {
	t.Helper()
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": s.Objects})
	rig.Must(t, err)
	return fstest.MapFS{"garden.json": {Data: list}}
}

// Review is one of a row's questions.
func (s *Suite) Review(row Row, verb string) *authorizationv1.SubjectAccessReview {
	attributes, user := row.Target.ResourceAttributes, s.Users[row.User]
	attributes.Verb, attributes.FieldSelector, attributes.LabelSelector = verb, row.Target.Selectors.FieldSelector,
		row.Target.Selectors.LabelSelector
	return &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user.Username, Groups: user.Groups,
			ResourceAttributes: &attributes},
	}
}

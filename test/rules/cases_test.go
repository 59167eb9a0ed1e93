package rules_test

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/test/internal/rig"
)

// scenario is a file of testdata/scenarios. Its objects join those of testdata/garden.yaml.
type scenario struct {
	Garden []map[string]any
	// Audit are rules that the file is not about. They stay in audit mode, and their findings are passed over.
	Audit []hardening.Rule
	Cases []ruleCase
}

// ruleCase is a request, and what must come of it.
type ruleCase struct {
	// As is a key of testdata/users.yaml, or a user's name, which gets its usual groups.
	As string
	// To is an admission endpoint's name or a path. Without it, the user's authorizer is asked.
	To string
	// Ask is "VERB RESOURCE[/SUBRESOURCE] [[NAMESPACE/]NAME]".
	Ask            string
	Labels, Fields string
	// Object and Old get their name from Ask, and their type unless they have one. Data and OldData go into them as
	// base64. Certificate becomes a request for that user's certificate.
	Object, Old   map[string]any
	Data, OldData map[string]string
	Certificate   string
	Config        string

	// Want is "allowed", "no-opinion" or a status code, and then a reason code. It holds in every mode.
	Want string
	// Finding is the rule that objects. Enforced, it refuses with Code, if that is not the endpoint's usual one.
	Finding hardening.Rule
	Code    int
	// Also are further rules that object. They stay in audit mode.
	Also []hardening.Rule
	// Says is part of the message, a warning or the patch. Counts is a metric that must go up.
	Says, Counts string
}

var users = sync.OnceValue(func() (named map[string]rig.User) {
	text, err := os.ReadFile("testdata/users.yaml")
	if err = cmp.Or(err, yaml.UnmarshalStrict(text, &named)); err != nil {
		panic(err)
	}
	return named
})

func (c ruleCase) user() rig.User {
	if user, named := users()[c.As]; named {
		return user
	}
	return rig.User{Username: c.As, Groups: query.UsualIdentity(c.As).Groups}
}

func readScenario(t *testing.T, name string) (s scenario) {
	text, err := os.ReadFile("testdata/scenarios/" + name + ".yaml")
	rig.Must(t, err)
	text = bytes.ReplaceAll(text, []byte("KIBIBYTE"), bytes.Repeat([]byte("x"), 1024))
	text, err = yaml.YAMLToJSON(text) // strict YAML would refuse overriding a merged key
	rig.Must(t, err)
	rig.Must(t, yaml.UnmarshalStrict(text, &s))
	for i, c := range s.Cases {
		s.Cases[i].Also = slices.Concat(c.Also, s.Audit)
		if (c.Want == "") == (c.Finding == "") {
			t.Fatalf("%v needs either want or finding", c)
		}
	}
	if len(s.Cases) == 0 {
		t.Fatalf("%s has no cases", name)
	}
	return s
}

func scenarios(t *testing.T) map[string]scenario {
	files, err := os.ReadDir("testdata/scenarios")
	rig.Must(t, err)
	all := map[string]scenario{}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".yaml")
		all[name] = readScenario(t, name)
	}
	return all
}

func (s scenario) load(t *testing.T) unevenGarden {
	common, err := os.ReadFile("testdata/garden.yaml")
	rig.Must(t, err)
	own, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List",
		"items": append([]map[string]any{}, s.Garden...)})
	rig.Must(t, err)
	files := fstest.MapFS{"common.yaml": {Data: common}, "own.json": {Data: own}}
	snapshot, err := manifest.Load(manifest.FS(files), logr.Discard())
	rig.Must(t, err)
	return unevenGarden{snapshot}
}

func (c ruleCase) String() string {
	return fmt.Sprintf("%q asks %s: %s %v", c.As, c.path(), c.Ask, c.Object)
}

func (c ruleCase) path() string {
	if i := slices.IndexFunc(endpoints.Admissions, func(e *endpoints.Admission) bool { return e.Name == c.To }); i >= 0 {
		return endpoints.Admissions[i].Path
	}
	if _, isSeed := gardener.SeedClient(c.user().Username, c.user().Groups); isSeed {
		return cmp.Or(c.To, rig.SeedAuthorizer)
	}
	return cmp.Or(c.To, rig.ShootAuthorizer)
}

func (c ruleCase) review() any {
	words := append(strings.Fields(c.Ask), "")
	plural, subresource, _ := strings.Cut(words[1], "/")
	resource := gardener.Resources[slices.IndexFunc(gardener.Resources, func(r *gardener.Resource) bool {
		return r.Plural == plural
	})]
	namespace, name, namespaced := strings.Cut(words[2], "/")
	if !namespaced {
		namespace, name = "", words[2]
	}
	if c.To == "" {
		review := rig.AccessReview(c.user(), words[0], resource, namespace, name)
		attributes := review.Spec.ResourceAttributes
		attributes.Subresource = subresource
		attributes.LabelSelector = &authorizationv1.LabelSelectorAttributes{RawSelector: c.Labels}
		attributes.FieldSelector = &authorizationv1.FieldSelectorAttributes{RawSelector: c.Fields}
		return review
	}
	complete := func(fields map[string]any, data map[string]string,
		absentOn admissionv1.Operation) *unstructured.Unstructured {
		if words[0] == string(absentOn) {
			return nil
		}
		object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(fields)}
		object.SetGroupVersionKind(rig.Object(resource, "", "").GroupVersionKind())
		object.SetNamespace(namespace)
		object.SetName(name)
		for key, value := range data {
			// Data is no other type.
			_ = unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
		}
		return object
	}
	object, old := complete(c.Object, c.Data, admissionv1.Delete), complete(c.Old, c.OldData, admissionv1.Create)
	if c.Certificate != "" {
		object.Object["spec"] = certificateRequest(c.Certificate)
	}
	review := rig.AdmissionReview(c.user(), object, old)
	review.Request.Operation, review.Request.SubResource = admissionv1.Operation(words[0]), subresource
	retype(object, c.Object)
	retype(old, c.Old)
	return review
}

// retype gives an object the type that the case wrote, once the review has taken its own from it.
func retype(object *unstructured.Unstructured, written map[string]any) {
	for _, key := range []string{"apiVersion", "kind"} {
		if value, set := written[key]; set {
			object.Object[key] = value
		}
	}
}

func certificateRequest(user string) map[string]any {
	subject := pkix.Name{CommonName: user, Organization: query.UsualIdentity(user).Groups[:1]}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: subject},
		ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		panic(err)
	}
	return map[string]any{
		"request":    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request}),
		"usages":     []string{"key encipherment", "digital signature", "client auth"},
		"signerName": "kubernetes.io/kube-apiserver-client",
	}
}

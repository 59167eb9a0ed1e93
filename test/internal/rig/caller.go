package rig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/gardener"
)

// Paths of the authorizers.
const (
	SeedAuthorizer  = "/webhooks/auth/seed"
	ShootAuthorizer = "/webhooks/auth/shoot"
)

// User is who makes a request.
type User = authenticationv1.UserInfo

// Gardenlet is a seed's gardenlet.
func Gardenlet(seed string) User {
	return User{Username: "gardener.cloud:system:seed:" + seed, Groups: []string{"gardener.cloud:system:seeds"}}
}

// AccessReview asks whether a user may do something.
func AccessReview(user User, verb string, resource *gardener.Resource,
	namespace, name string) *authorizationv1.SubjectAccessReview {
	return &authorizationv1.SubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview"},
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user.Username, Groups: user.Groups,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: verb, Group: resource.Group, Resource: resource.Plural, Namespace: namespace, Name: name,
			}},
	}
}

// AdmissionReview is a CREATE without old, a DELETE without object, and else an UPDATE.
func AdmissionReview(user User, object, old *unstructured.Unstructured) *admissionv1.AdmissionReview {
	subject := cmp.Or(object, old)
	kind := subject.GroupVersionKind()
	request := &admissionv1.AdmissionRequest{
		UID: "the-uid", UserInfo: user, Operation: admissionv1.Update, Namespace: subject.GetNamespace(),
		Name: subject.GetName(),
		Kind: metav1.GroupVersionKind(kind),
		Resource: metav1.GroupVersionResource{Group: kind.Group, Version: kind.Version,
			Resource: gardener.ByKind(kind.Group, kind.Kind).Plural},
	}
	if object == nil {
		request.Operation = admissionv1.Delete
	} else {
		request.Object.Object = object
	}
	if old == nil {
		request.Operation = admissionv1.Create
	} else {
		request.OldObject.Object = old
	}
	return &admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1",
		Kind: "AdmissionReview"}, Request: request}
}

// Caller posts reviews.
type Caller struct {
	Client *http.Client
	URL    string
}

// InProcess calls a handler without a network.
func InProcess(handler http.Handler) Caller {
	return Caller{&http.Client{Transport: handlerTransport{handler}}, "https://webhooks.invalid"}
}

type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func (c Caller) post(t testing.TB, path string, review, answer any) {
	t.Helper()
	body, err := json.Marshal(review)
	Must(t, err)
	response, err := c.Client.Post(c.URL+path, "application/json", bytes.NewReader(body))
	Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s answers %s", path, response.Status)
	}
	Must(t, json.NewDecoder(response.Body).Decode(answer))
}

// Admit posts an AdmissionReview.
func (c Caller) Admit(t testing.TB, path string, review any) *admissionv1.AdmissionResponse {
	t.Helper()
	var answer admissionv1.AdmissionReview
	c.post(t, path, review, &answer)
	return answer.Response
}

// Authorize posts a SubjectAccessReview.
func (c Caller) Authorize(t testing.TB, path string, review any) authorizationv1.SubjectAccessReviewStatus {
	t.Helper()
	var answer authorizationv1.SubjectAccessReview
	c.post(t, path, review, &answer)
	return answer.Status
}

// May asks the seed authorizer about a seed's gardenlet.
func (c Caller) May(t testing.TB, seed, verb string, resource *gardener.Resource, namespace, name string) bool {
	t.Helper()
	return c.Authorize(t, SeedAuthorizer, AccessReview(Gardenlet(seed), verb, resource, namespace, name)).Allowed
}

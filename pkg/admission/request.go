// Package admission speaks the AdmissionReview protocol: it turns a rule into an http.Handler.
package admission

import (
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
)

// Request is the part of an AdmissionRequest that rules read.
type Request struct {
	UID             string
	Kind            metav1.GroupVersionKind
	Resource        metav1.GroupVersionResource
	RequestResource *metav1.GroupVersionResource
	SubResource     string
	Namespace       string
	Name            string
	Operation       admissionv1.Operation
	User            string
	Groups          []string
	// Object and OldObject are JSON, or empty. Under a Handler they are valid only until it returns.
	Object, OldObject []byte
	UserUID           string
	// UserExtra is JSON or empty, and valid as long as Object.
	UserExtra []byte
}

// String describes the request for a log.
func (r *Request) String() string {
	return string(r.Operation) + " " + gardener.ResourceName(r.Resource.Group, r.Resource.Resource, r.SubResource) + " " +
		gardener.Key{Namespace: r.Namespace, Name: r.Name}.String()
}

type review struct {
	APIVersion string `json:"apiVersion"`
	Request    *struct {
		UID             string                       `json:"uid"`
		Kind            metav1.GroupVersionKind      `json:"kind"`
		Resource        metav1.GroupVersionResource  `json:"resource"`
		RequestResource *metav1.GroupVersionResource `json:"requestResource"`
		SubResource     string                       `json:"subResource"`
		Namespace       string                       `json:"namespace"`
		Name            string                       `json:"name"`
		Operation       admissionv1.Operation        `json:"operation"`
		UserInfo        struct {
			Username string     `json:"username"`
			Groups   []string   `json:"groups"`
			UID      string     `json:"uid"`
			Extra    decode.Raw `json:"extra"`
		} `json:"userInfo"`
		Object    decode.Raw `json:"object"`
		OldObject decode.Raw `json:"oldObject"`
	} `json:"request"`
}

// ParseReview reads the request of an AdmissionReview, v1 or v1beta1. Its objects point into body.
func ParseReview(body []byte) (*Request, error) {
	request, _, err := parseReview(body)
	return request, err
}

func parseReview(body []byte) (request *Request, apiVersion string, err error) {
	if len(body) == 0 {
		return nil, "", errors.New("the body is empty")
	}
	var parsed review
	if err := decode.Into(body, &parsed); err != nil {
		return nil, "", err
	}
	if parsed.Request == nil {
		return nil, "", errors.New("it has no request")
	}
	request, apiVersion = parsed.request()
	return request, apiVersion, nil
}

// parseHead reads what it can of a review that is cut short or malformed.
func parseHead(head []byte) (request *Request, apiVersion string) {
	var parsed review
	if _ = decode.Salvage(head, &parsed); parsed.Request == nil {
		return &Request{}, ""
	}
	return parsed.request()
}

func (parsed *review) request() (request *Request, apiVersion string) {
	r := parsed.Request
	apiVersion = "admission.k8s.io/v1"
	if parsed.APIVersion == "admission.k8s.io/v1beta1" {
		apiVersion = parsed.APIVersion
	}
	return &Request{
		UID: r.UID, Kind: r.Kind, Resource: r.Resource, RequestResource: r.RequestResource, SubResource: r.SubResource,
		Namespace: r.Namespace, Name: r.Name, Operation: r.Operation, User: r.UserInfo.Username, Groups: r.UserInfo.Groups,
		Object: r.Object, OldObject: r.OldObject, UserUID: r.UserInfo.UID, UserExtra: r.UserInfo.Extra,
	}, apiVersion
}

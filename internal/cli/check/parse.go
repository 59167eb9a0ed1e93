package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/pkg/admission"
)

// parseReview refuses a review that no registration could match, since that would pass unchecked.
func parseReview(review []byte) (*admission.Request, error) {
	request, err := admission.ParseReview(review)
	switch {
	case err != nil:
		return nil, err
	case request.Resource.Resource == "":
		return nil, errors.New("it has no request.resource")
	case !slices.Contains([]admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete,
		admissionv1.Connect}, request.Operation):
		return nil, fmt.Errorf("request.operation is CREATE, UPDATE, DELETE or CONNECT, not %q", request.Operation)
	}
	return request, nil
}

// parse gives nil for a document that no API server would take, such as a Kustomization.
func (options Options) parse(document manifest.Document) (*submitted, error) {
	kind := document.Type
	if kind.Kind == "AdmissionReview" {
		request, err := parseReview(bytes.Clone(document.JSON))
		if err != nil {
			return nil, fmt.Errorf("not a whole AdmissionReview: %w", err)
		}
		return &submitted{Request: request, isReview: true}, nil
	}
	if kind.Kind == "" {
		return nil, nil
	}
	object, err := document.AsStored()
	meta, metaErr := gardener.MetadataOf(object)
	err = cmp.Or(err, metaErr)
	known := gardener.ByKind(kind.Group, kind.Kind)
	switch nameless := meta.Name == "" && meta.GenerateName == ""; {
	case nameless && known == nil:
		return nil, nil
	case err != nil:
		return nil, err
	case nameless:
		return nil, fmt.Errorf("the %s has no metadata.name", kind.Kind)
	case kind.Version == "":
		return nil, errors.New("the " + kind.Kind + " has no apiVersion")
	}
	request := &submitted{Request: &admission.Request{
		Kind: metav1.GroupVersionKind(kind), Resource: metav1.GroupVersionResource{Group: kind.Group, Version: kind.Version,
			Resource: query.ResourceOf(kind).Plural},
		Namespace: meta.Namespace, Name: meta.Name, Operation: admissionv1.Create, User: query.OrdinaryUser.User,
		Groups: query.OrdinaryUser.Groups, Object: bytes.Clone(object),
	}}
	switch {
	case known != nil && !known.Namespaced:
		request.Namespace = ""
	case meta.Namespace == "" && options.Namespace != "":
		request.Namespace = options.Namespace
	case meta.Namespace == "" && known != nil:
		request.Namespace, request.lacksNamespace = manifest.DefaultNamespace, true
	}
	if request.Namespace != meta.Namespace {
		request.Object, err = manifest.InNamespace(object, request.Namespace)
	}
	return request, err
}

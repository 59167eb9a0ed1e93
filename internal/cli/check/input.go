package check

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/admission"
)

// CheckOptions say what to check, and how it is applied.
type CheckOptions struct {
	Paths, OldPaths []string
	Stdin           io.Reader
	// Operation, if empty, is UPDATE for an object that has an old version, and else CREATE.
	Operation string
	// Namespace is for objects that have none.
	Namespace string
	// Who, if nil, is a review's own user, and else ordinaryUser.
	Who *query.Identity
}

// Submission is the requests that files amount to.
type Submission struct {
	requests []*submitted
	skipped  int
}

type submitted struct {
	*admission.Request
	place    manifest.Document // without its JSON
	isReview bool
	// homeless says that the object should have a namespace, and has none.
	homeless bool
}

type objectMeta struct {
	Metadata struct {
		gardener.Key
		GenerateName string            `json:"generateName"`
		Labels       map[string]string `json:"labels"`
	} `json:"metadata"`
}

// ReadSubmission fails if the files hold no object.
func ReadSubmission(options CheckOptions) (*Submission, error) {
	operation := admissionv1.Operation(strings.ToUpper(options.Operation))
	if !slices.Contains([]admissionv1.Operation{"", admissionv1.Create, admissionv1.Update, admissionv1.Delete},
		operation) {
		return nil, fmt.Errorf("the operation is CREATE, UPDATE or DELETE, not %q", options.Operation)
	}
	if len(options.OldPaths) > 0 && operation != "" && operation != admissionv1.Update {
		return nil, fmt.Errorf("--old is for UPDATE, not for %s", operation)
	}
	s, err := options.read(options.Paths)
	if err != nil {
		return nil, err
	}
	if len(s.requests) == 0 {
		return nil, fmt.Errorf("no object is in %s; %s skipped", strings.Join(options.Paths, ", "),
			words.Counted(s.skipped, "other document"))
	}
	old, err := options.read(options.OldPaths)
	if err != nil {
		return nil, err
	}
	oldObjects := map[string][]byte{}
	for _, request := range old.requests {
		oldObjects[request.identity()] = request.Object
	}
	for _, request := range s.requests {
		switch oldObject := oldObjects[request.identity()]; {
		case request.isReview:
		case operation == admissionv1.Delete:
			request.Operation, request.Object, request.OldObject = operation, nil, request.Object
		case oldObject != nil && request.Name != "":
			request.Operation, request.OldObject = admissionv1.Update, oldObject
		case operation == admissionv1.Update:
			return nil, fmt.Errorf("%s: an UPDATE needs the old version of %s: give it with --old", request.place.Position(),
				request.describe())
		}
	}
	return s, nil
}

func (s *submitted) key() gardener.Key { return gardener.Key{Namespace: s.Namespace, Name: s.Name} }
func (s *submitted) describe() string  { return s.Kind.Kind + " " + s.key().String() }
func (s *submitted) identity() string  { return s.Kind.Group + " " + s.describe() }

func (options CheckOptions) read(paths []string) (*Submission, error) {
	s := &Submission{}
	return s, manifest.Paths(paths, options.Stdin)(func(document manifest.Document) error {
		request, err := options.parse(document)
		if err != nil {
			return err
		}
		if request == nil {
			s.skipped++
			return nil
		}
		if options.Who != nil {
			request.User, request.Groups = options.Who.User, options.Who.Groups
		}
		document.JSON = nil
		request.place = document
		s.requests = append(s.requests, request)
		return nil
	})
}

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
func (options CheckOptions) parse(document manifest.Document) (*submitted, error) {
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
	var parsed objectMeta
	if err == nil {
		err = decode.Into(object, &parsed)
	}
	meta, known := parsed.Metadata, gardener.ByKind(kind.Group, kind.Kind)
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
		request.Namespace, request.homeless = manifest.DefaultNamespace, true
	}
	if request.Namespace != meta.Namespace {
		request.Object, err = manifest.InNamespace(object, request.Namespace)
	}
	return request, err
}

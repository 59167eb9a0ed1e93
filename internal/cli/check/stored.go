package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/state"
)

// Observe takes a document of the garden's manifests, and keeps it if it is the stored version of a checked object.
// The garden itself keeps only parts of its objects.
func (s *Submission) Observe(document manifest.Document) {
	if !s.kinds[document.Type.Kind] {
		return
	}
	stored, err := s.options.parse(document)
	if err != nil || stored == nil {
		return
	}
	for _, request := range s.byIdentity[stored.identity()] {
		if !isSameFile(request.place.File, document.File) { // a file that is in both must not be its own old version
			request.stored = stored.Object
		}
	}
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// resolve gives the request that an API server would send when the manifest is applied or deleted.
func (s *Submission) resolve(ctx context.Context, ev *query.Evaluator, r submitted) (*submitted, error) {
	request := *r.Request
	r.Request = &request
	if r.isReview {
		return &r, nil
	}
	var stored []byte
	if s.operation != admissionv1.Create && request.Name != "" {
		stored = s.lookUp(ctx, ev, &r)
	}
	old := firstOf(r.old, stored)
	var err error
	switch {
	case s.operation == admissionv1.Delete:
		request.Operation, request.Object, request.OldObject = s.operation, nil, firstOf(stored, request.Object)
	case old == nil && s.operation == admissionv1.Update:
		err = fmt.Errorf("an UPDATE needs the old version of %s: give it with --old", r.describe())
	case old == nil:
		request.Object, err = withServerFields(request.Object, nil, nil)
	default:
		var oldErr error
		request.Operation = admissionv1.Update
		request.OldObject, oldErr = withServerFields(old, firstOf(stored, old), nil)
		request.Object, err = withServerFields(request.Object, firstOf(stored, old), r.old)
		err = cmp.Or(err, oldErr)
	}
	return &r, err
}

func firstOf(preferred, fallback []byte) []byte {
	if preferred != nil {
		return preferred
	}
	return fallback
}

// lookUp gives the version that the garden holds, or nil.
func (s *Submission) lookUp(ctx context.Context, ev *query.Evaluator, request *submitted) []byte {
	resource := query.ResourceOf(request.place.Type)
	matters := slices.ContainsFunc(endpoints.Admissions, func(e *endpoints.Admission) bool {
		asUpdate := *request.Request
		asUpdate.Operation = cmp.Or(s.operation, admissionv1.Update)
		return e.Covers(ev.Config, &asUpdate) || e.Covers(ev.Config, request.Request)
	})
	stored := request.stored
	var err error
	switch {
	case s.fromManifests && matters && request.old == nil:
		ev.Consulted(resource)
	case s.fromManifests || !matters && s.operation != admissionv1.Update:
	case request.lacksNamespace:
		err = errors.New("it has no namespace")
	default:
		located := *resource
		located.Namespaced = request.Namespace != "" // of an unknown kind, only the manifest tells
		stored, err = ev.Live.Get(ctx, &located, request.key(), state.Whole)
	}
	if isEncrypted(stored) {
		stored, err = nil, errors.New("it is encrypted")
	}
	if err != nil && !errors.Is(err, state.ErrNotFound) && !errors.Is(err, state.ErrNotServed) {
		s.leaveOut("the stored version of "+request.describe(), err.Error())
	}
	return stored
}

// serverFields are the metadata that an update takes from the stored object.
var serverFields = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
	"deletionGracePeriodSeconds"}

// withServerFields gives an object the status and the metadata of its stored version, or no status if there is none.
func withServerFields(object, stored, appliedBefore []byte) ([]byte, error) {
	if stored == nil && !bytes.Contains(object, []byte(`"status"`)) {
		return object, nil
	}
	var members, metadata, storedMembers, storedMetadata map[string]json.RawMessage
	err := cmp.Or(decode.Into(object, &members), decode.Into(members["metadata"], &metadata))
	if stored != nil {
		err = cmp.Or(err, decode.Into(stored, &storedMembers), decode.Into(storedMembers["metadata"], &storedMetadata))
	}
	if err != nil {
		return nil, err
	}
	take := func(into, from map[string]json.RawMessage, key string) {
		if into[key] = from[key]; from[key] == nil {
			delete(into, key)
		}
	}
	take(members, storedMembers, "status")
	if stored != nil {
		for _, key := range serverFields {
			take(metadata, storedMetadata, key)
		}
		if finalizers := finalizersAfter(object, stored, appliedBefore); finalizers != nil {
			metadata["finalizers"], _ = json.Marshal(finalizers) // strings always encode
		}
	}
	members["metadata"], _ = json.Marshal(metadata) // it was JSON
	return json.Marshal(members)
}

// finalizersAfter follows kubectl. Applying a manifest removes only the finalizers that its earlier version had, but an
// object that was read from the garden and edited replaces them all.
func finalizersAfter(object, stored, appliedBefore []byte) []string {
	meta, _ := gardener.MetadataOf(object) // an endpoint says what is wrong with any of them
	before, _ := gardener.MetadataOf(appliedBefore)
	held, _ := gardener.MetadataOf(stored)
	for _, finalizer := range held.Finalizers {
		isRemovable := meta.ResourceVersion != "" ||
			before.ResourceVersion == "" && slices.Contains(before.Finalizers, finalizer)
		if !isRemovable && !slices.Contains(meta.Finalizers, finalizer) {
			meta.Finalizers = append(meta.Finalizers, finalizer)
		}
	}
	return meta.Finalizers
}

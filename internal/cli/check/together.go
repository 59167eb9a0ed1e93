package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

type read struct {
	resource *gardener.Resource
	key      gardener.Key
	extent   state.Extent
}

// together lets objects that are applied together see each other's ConfigMaps and Namespaces.
type together struct {
	state.Live
	submission *Submission
	objects    map[read][]byte
}

func (s *Submission) besides(live state.Live) state.Live {
	t := together{live, s, map[read][]byte{}}
	for _, request := range slices.Concat(s.requests, s.encrypted) {
		resource := gardener.ByKind(request.Kind.Group, request.Kind.Kind)
		if request.isReview || s.operation == admissionv1.Delete {
			continue
		}
		// The seed restriction lets a client create what exists, for which it reads metadata only.
		switch resource {
		case gardener.ConfigMaps:
			t.objects[read{resource, request.key(), state.Whole}] = request.Object
		case gardener.Namespaces:
			t.objects[read{resource, request.key(), state.MetadataOnly}] = request.Object
		}
	}
	return t
}

func (t together) Get(ctx context.Context, resource *gardener.Resource, key gardener.Key, extent state.Extent) ([]byte,
	error) {
	submitted := t.objects[read{resource, key, extent}]
	if isEncrypted(submitted) {
		return nil, fmt.Errorf("%s %s is encrypted", resource.Kind, key)
	} else if submitted != nil && resource == gardener.ConfigMaps {
		return submitted, nil
	}
	stored, err := t.Live.Get(ctx, resource, key, extent)
	if submitted != nil && errors.Is(err, state.ErrNotFound) { // a stored Namespace has labels that Gardener adds
		return submitted, nil
	}
	return stored, err
}

func (t together) Permits(ctx context.Context, review authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	if t.submission.fromManifests {
		t.submission.leaveOut("whether RBAC exempts "+review.User, "only a live garden can tell")
	}
	return t.Live.Permits(ctx, review)
}

package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

var errOutsideRole = errors.New("the admission controller's role may not read it")

// Get implements state.Live.
func (s *Snapshot) Get(_ context.Context, kind *gardener.Resource, key gardener.Key,
	extent state.Extent) ([]byte, error) {
	if !kind.Namespaced {
		key.Namespace = ""
	}
	switch object := s.objects[kind][key]; {
	case !kind.Readable:
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, key, errOutsideRole)
	case object == nil:
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, key, state.ErrNotFound)
	case extent == state.Update:
		return nil, state.ErrUnchanged
	default:
		return json.Marshal(object)
	}
}

// List implements state.Live.
func (s *Snapshot) List(_ context.Context, asked *gardener.Resource, query state.Query) ([][]byte, error) {
	resource := gardener.ByPlural(asked.Group, asked.Plural)
	if resource == nil || !resource.Readable {
		return nil, fmt.Errorf("listing %s: %w", asked, errOutsideRole)
	}
	byLabel, labelErr := labels.Parse(query.LabelSelector)
	byField, fieldErr := fields.ParseSelector(query.FieldSelector)
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return nil, err
	}
	var matches []*stored
	for key, object := range s.objects[resource] {
		if (query.Namespace == "" || key.Namespace == query.Namespace) &&
			byLabel.Matches(labels.Set(object.Metadata.Labels)) &&
			byField.Matches(fields.Set{"spec.seedName": object.Spec.SeedName}) {
			matches = append(matches, object)
		}
	}
	slices.SortFunc(matches, func(a, b *stored) int { return strings.Compare(a.Metadata.String(), b.Metadata.String()) })
	var items [][]byte
	for _, object := range matches[:min(int64(len(matches)), query.Limit)] {
		item, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// SelectorsSupported implements state.Live, as a current API server would.
func (*Snapshot) SelectorsSupported(context.Context) (bool, error) { return true, nil }

// Permits implements state.Live. Roles are not read from manifests, so nobody has one.
func (*Snapshot) Permits(context.Context, authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	return false, nil
}

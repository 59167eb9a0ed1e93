package check

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

const memberTimeout = time.Minute

// openAsMember loads a live garden with a project member's rights: only the namespaces of the checked objects. A kind
// that may not be listed there stays unloaded, so a rule that needs it cannot decide.
// It gives nil if the user may list the whole garden.
func (s *Submission) openAsMember(ctx context.Context, garden *origin.Origin) (*endpoints.Set, error) {
	cfg, err := garden.Config()
	if err != nil {
		return nil, err
	}
	live, err := garden.Cluster(0)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	if !mayNotListAll(ctx, live) {
		return nil, nil
	}
	s.leaveOut("objects in other namespaces, the hardening ConfigMap among them", "you may not list the whole garden")
	namespaces, _ := words.GroupBy(s.requests, func(r *submitted) string { return r.Namespace })
	slices.Sort(namespaces)
	// An object in a namespace that may not be read is undecided, and must not make the others so.
	namespaces = slices.DeleteFunc(namespaces, func(name string) bool {
		_, err := live.Get(ctx, gardener.Namespaces, gardener.Key{Name: name}, state.MetadataOnly)
		return name == "" || apierrors.IsForbidden(err)
	})
	for _, kind := range state.Kinds {
		if !kind.Namespaced {
			continue
		}
		if objects, err := listIn(ctx, live, kind, namespaces); err == nil {
			live.Garden.Replace(kind, objects)
		} else if !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	return endpoints.New(cfg, live.Garden, live, logr.Discard()), nil
}

// mayNotListAll leaves any other failure to be met, and reported, when the whole garden is loaded.
func mayNotListAll(ctx context.Context, live state.Live) bool {
	for _, kind := range state.Kinds {
		if !kind.Optional {
			if _, err := live.List(ctx, kind.Resource, state.Query{Limit: 1}); err != nil {
				return apierrors.IsForbidden(err)
			}
		}
	}
	return false
}

func listIn(ctx context.Context, live state.Live, kind *state.Kind, namespaces []string) ([]state.Trimmed, error) {
	var objects []state.Trimmed
	for _, name := range namespaces {
		items, err := live.List(ctx, kind.Resource, state.Query{Namespace: name, Limit: math.MaxInt32, Extent: state.Whole})
		if err != nil && (!kind.Optional || !errors.Is(err, state.ErrNotServed)) {
			return nil, err
		}
		for _, item := range items {
			objects = append(objects, kind.Trim(item))
		}
	}
	return objects, nil
}

package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/isolation"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// inventory holds the names of objects that exist. The graphs know only what is referred to.
type inventory struct {
	// lists has the sorted objects by kind and namespace. An empty namespace says that all have been listed.
	lists  map[graph.Vertex][]graph.Vertex
	failed map[*gardener.Resource]bool
	// granted has those of them that a client may be able to name.
	granted map[graph.Vertex]state.Grants
}

// List reads the names of objects. Without a limit it reads all.
func (ev *Evaluator) List(ctx context.Context, kind *gardener.Resource, query state.Query) ([]graph.Vertex, error) {
	query.Limit = cmp.Or(query.Limit, math.MaxInt32)
	items, err := ev.Live.List(ctx, kind, query)
	var objects []graph.Vertex
	for _, item := range items {
		var object struct {
			Metadata struct {
				gardener.Key
				Annotations state.Grants `json:"annotations"`
				Labels      struct {
					Role *string `json:"gardener.cloud/role"`
				} `json:"labels"`
			} `json:"metadata"`
		}
		if err := decode.Into(item, &object); err != nil {
			return nil, err
		}
		meta := object.Metadata
		v := state.Vertex(kind, meta.Namespace, meta.Name)
		objects = append(objects, v)
		if meta.Annotations != (state.Grants{}) || isolation.IsForEverySeed(v, meta.Labels.Role) {
			ev.inventory.granted[v] = meta.Annotations
		}
	}
	return objects, err
}

// existing lists the objects of a namespace, or of all if it is empty, and remembers them. Only a live garden's list is
// known to be complete.
func (ev *Evaluator) existing(ctx context.Context, kind *gardener.Resource,
	namespace string) (objects []graph.Vertex, complete bool) {
	lists, id := ev.inventory.lists, state.Vertex(kind, namespace, "")
	_, listed := lists[id]
	if _, allListed := lists[state.Vertex(kind, "", "")]; !listed && !allListed && !ev.inventory.failed[kind] {
		all, err := ev.List(ctx, kind, state.Query{Namespace: namespace})
		if ev.inventory.failed[kind] = err != nil; apierrors.IsForbidden(err) {
			ev.caveat("You may not list " + kind.Plural + ". All that something refers to are included; " +
				"any that only an annotation grants are left out.")
		} else if err != nil {
			ev.caveat("Some " + kind.Plural + " may be missing here, or may not exist: " + err.Error())
		}
		slices.SortFunc(all, graph.Compare)
		found := map[graph.Vertex][]graph.Vertex{}
		for _, v := range all {
			home := state.Vertex(kind, v.Namespace, "")
			found[home] = append(found[home], v)
		}
		maps.Copy(lists, found)
		lists[id] = all
	}
	return lists[id], ev.isLive() && !ev.inventory.failed[kind]
}

func (ev *Evaluator) isLive() bool {
	_, areManifests := ev.source.(*manifest.Snapshot)
	return !areManifests
}

func (ev *Evaluator) exists(ctx context.Context, v graph.Vertex) (exists, certain bool) {
	objects, complete := ev.existing(ctx, state.ResourceOf(v), v.Namespace)
	_, exists = slices.BinarySearchFunc(objects, v, graph.Compare)
	return exists, exists || complete
}

// isAbsent reports whether an object is known not to exist.
func (ev *Evaluator) isAbsent(ctx context.Context, v graph.Vertex) bool {
	if !ev.isLive() {
		ev.caveat("Manifests may be only a part of a garden. Objects that they lack are listed if something refers to " +
			"them, and may not exist; ServiceAccounts and Secrets that nothing refers to may be missing, and so " +
			"are WorkloadIdentities that only an annotation grants.")
		return false
	}
	exists, certain := ev.exists(ctx, v)
	return certain && !exists
}

// LeaveOutAbsent marks the credentials and ConfigMaps that do not exist, and takes them off Credentials.
func (ev *Evaluator) LeaveOutAbsent(ctx context.Context, r *Reach) {
	for i, object := range r.Objects {
		v := object.Vertex
		r.Objects[i].Absent = (isCredential(v) || v.Kind == gardener.ConfigMaps.Kind) && ev.isAbsent(ctx, v)
	}
	r.Credentials = slices.DeleteFunc(r.Credentials, func(v graph.Vertex) bool { return ev.isAbsent(ctx, v) })
	r.Omissions = ev.omissions()
}

// lookUp gives state.ErrNotFound if the action's object does not exist. Its resource is one of gardener.Resources.
func (ev *Evaluator) lookUp(ctx context.Context, a Action) error {
	_, err := ev.Live.Get(ctx, gardener.ByPlural(a.Group, a.Resource), state.KeyOf(a.object()), state.MetadataOnly)
	return err
}

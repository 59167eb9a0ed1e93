package state

import (
	"context"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/gardener"
)

var (
	// ErrNotFound says that the named object does not exist.
	ErrNotFound = errors.New("not found")
	// ErrUnchanged says that what the Garden holds is current.
	ErrUnchanged = errors.New("unchanged")
	// ErrNotServed says that the API server does not know the resource at all.
	ErrNotServed = errors.New("the API server does not serve the resource")
)

// Live reads the garden as it is now, for where a stale answer will not do and for kinds that are never kept.
// A read ends with its context. Objects come as JSON.
type Live interface {
	// Get reads an object. The key's namespace is ignored for a kind that has none.
	Get(ctx context.Context, resource *gardener.Resource, key gardener.Key, extent Extent) ([]byte, error)
	List(ctx context.Context, resource *gardener.Resource, query Query) ([][]byte, error)
	// SelectorsSupported reports whether the API server tells authorizers about selectors.
	SelectorsSupported(ctx context.Context) (bool, error)
	// Permits asks the API server whether a user may do something.
	Permits(ctx context.Context, review authorizationv1.SubjectAccessReviewSpec) (bool, error)
}

// Extent says how much of an object is wanted.
type Extent int

const (
	MetadataOnly Extent = iota
	Whole
	// Update is Whole, for an object that the Garden holds. A source that never changes gives ErrUnchanged.
	Update
)

type Query struct {
	// Namespace is empty for all.
	Namespace     string
	LabelSelector string
	FieldSelector string
	// Limit must be positive.
	Limit  int64
	Extent Extent
}

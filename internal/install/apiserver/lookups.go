package apiserver

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// lookups keeps the first error of several reads.
type lookups struct {
	ctx context.Context
	err error
}

// lookUp returns an empty value for an object that does not exist.
func lookUp[T any](look *lookups, cluster *engine.Cluster, ref object.Ref) *T {
	if look.err == nil {
		var found *T
		if found, look.err = engine.Get[T](look.ctx, cluster, ref); found != nil {
			return found
		}
	}
	return new(T)
}

func (l *lookups) exists(cluster *engine.Cluster, ref object.Ref) bool {
	return lookUp[metav1.TypeMeta](l, cluster, ref).Kind != ""
}

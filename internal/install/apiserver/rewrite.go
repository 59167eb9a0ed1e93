package apiserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/object"
)

// rewriteEncryptedObjects makes the server store every object under its first provider.
func (r *run) rewriteEncryptedObjects(ctx context.Context) error {
	if err := r.virtual.WaitHealthy(ctx, r.virtualSet(r.facts)); err != nil {
		return err
	}
	// Right after a rollout, the aggregator may still hold connections to pods that are gone.
	backoff := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Steps: 7}
	return retry.OnError(backoff, apierrors.IsServiceUnavailable, func() error { return r.rewriteAll(ctx) })
}

func (r *run) rewriteAll(ctx context.Context) error {
	for _, listed := range slices.Concat(r.Encryption.Resources,
		encryption.Removed(r.Encryption.Resources, r.everEncrypted)) {
		resource, err := r.findServed(schema.ParseGroupResource(listed))
		switch {
		case err != nil:
			return err
		case !resource.Empty():
			if err := r.rewrite(ctx, resource); err != nil {
				return fmt.Errorf("rewriting %s: %w", listed, err)
			}
		case slices.Contains(r.Encryption.Resources, listed):
			return fmt.Errorf("%s is not served; if it is misspelt, take it off encryption.resources", listed)
		}
	}
	return nil
}

// findServed returns an empty resource if the server answers and does not have it.
func (r *run) findServed(resource schema.GroupResource) (schema.GroupVersionResource, error) {
	for _, api := range servedVersions(resource.Group) {
		served, err := r.virtual.Discovery.ServerResourcesForGroupVersion(api.String())
		if err != nil {
			return schema.GroupVersionResource{}, fmt.Errorf("asking for the resources of %s: %w", api, err)
		}
		if slices.ContainsFunc(served.APIResources, func(s metav1.APIResource) bool { return s.Name == resource.Resource }) {
			return api.WithResource(resource.Resource), nil
		}
	}
	return schema.GroupVersionResource{}, nil
}

func (r *run) rewrite(ctx context.Context, resource schema.GroupVersionResource) error {
	client, count := r.virtual.Dynamic.Resource(resource), 0
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	})
	// ShootStates are large.
	pages.PageSize, pages.PageBufferSize = 50, 1
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		o := item.(*object.Object)
		// An API server writes an unchanged object again if it was not read with the first key.
		_, err := client.Namespace(o.GetNamespace()).Patch(ctx, o.GetName(), types.MergePatchType, []byte("{}"),
			metav1.PatchOptions{})
		if err != nil && !isDeleted(err, resource, o) {
			return fmt.Errorf("%s: %w", object.RefOf(o), err)
		}
		count++
		return nil
	})
	if err == nil {
		r.virtual.Progress("  rewrote %d %s", count, resource.GroupResource())
	}
	return err
}

// isDeleted tells the server's word that o is gone from a 404 for its namespace, its API or the way there.
func isDeleted(err error, resource schema.GroupVersionResource, o *object.Object) bool {
	var refusal *apierrors.StatusError
	if !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || !errors.As(err, &refusal) {
		return false
	}
	details := refusal.Status().Details
	return details != nil && details.Group == resource.Group && details.Name == o.GetName()
}

package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"example.com/garden-admission/internal/install/object"
)

// rewriteAnnotation on the keys' Secret holds, per resource, the resource version at which its rewrite first began.
// An object of a later version was written with the active key, so the next apply need not write it again. Recording
// a position in the list would be unsafe: a restore of etcd can bring back old objects before that position.
const rewriteAnnotation = "garden-installer/rewrite-began"

// rewriteEncryptedObjects makes the server store every object under its first provider.
func (r *run) rewriteEncryptedObjects(ctx context.Context) error {
	if err := r.virtual.WaitHealthy(ctx, r.virtualSet(r.facts)); err != nil {
		return err
	}
	for _, listed := range r.allResources() {
		resource, err := retryUnavailable(func() (schema.GroupVersionResource, error) {
			return r.findServed(schema.ParseGroupResource(listed))
		})
		switch {
		case err != nil:
			return err
		case !resource.Empty():
			if err := r.rewrite(ctx, resource); err != nil {
				return fmt.Errorf("rewriting %s: %w", listed, err)
			}
		case slices.Contains(r.Encryption.Resources, listed):
			return fmt.Errorf("%s is not served; take it off encryption.resources", listed)
		}
	}
	return nil
}

// retryUnavailable is needed right after a rollout, when the aggregator may hold connections to pods that are gone.
func retryUnavailable[T any](request func() (T, error)) (result T, err error) {
	backoff := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Steps: 7}
	err = retry.OnError(backoff, apierrors.IsServiceUnavailable, func() error {
		result, err = request()
		return err
	})
	return result, err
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
	client := r.virtual.Dynamic.Resource(resource)
	objects, listedAt, err := listNames(ctx, client)
	if err != nil {
		return err
	}
	began, err := r.beginRewrite(ctx, resource.GroupResource(), listedAt)
	if err != nil {
		return err
	}
	total := len(objects)
	objects = slices.DeleteFunc(objects, func(o metav1.ObjectMeta) bool {
		order, err := resourceversion.CompareResourceVersion(o.ResourceVersion, began)
		return err == nil && order > 0
	})
	for _, o := range objects {
		// An API server writes an unchanged object again if it was not read with the first key.
		_, err := retryUnavailable(func() (*object.Object, error) {
			return client.Namespace(o.Namespace).Patch(ctx, o.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
		})
		if err != nil && !isDeleted(err, resource, o.Name) {
			return fmt.Errorf("%s: %w", path.Join(o.Namespace, o.Name), err)
		}
	}
	r.virtual.Progress("  rewrote %d %s; %d more had the new key already", len(objects), resource.GroupResource(),
		total-len(objects))
	return nil
}

// beginRewrite returns the resource version at which the rewrite first began, and records it if that is now.
func (r *run) beginRewrite(ctx context.Context, resource schema.GroupResource, now string) (string, error) {
	recorded := r.keyringSecret.Annotations[rewriteAnnotation]
	entry := fmt.Sprintf("%d/%s=", r.keyring.Active.Generation, resource)
	for field := range strings.FieldsSeq(recorded) {
		if began, found := strings.CutPrefix(field, entry); found {
			return began, nil
		}
	}
	return now, r.updateKeyringSecret(ctx, func(secret *corev1.Secret) {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, rewriteAnnotation, strings.TrimSpace(recorded+" "+entry+now))
	})
}

// listNames reads all pages before anything is rewritten, because a continue token lasts only some minutes.
func listNames(ctx context.Context, client dynamic.ResourceInterface) (objects []metav1.ObjectMeta, version string,
	err error) {
	// ShootStates are large.
	for options := (metav1.ListOptions{Limit: 50}); ; {
		page, err := retryUnavailable(func() (*unstructured.UnstructuredList, error) { return client.List(ctx, options) })
		// The error carries a token that continues in a newer snapshot. Objects written since have the new key.
		if refusal, refused := errors.AsType[*apierrors.StatusError](err); refused && apierrors.IsResourceExpired(err) {
			if next := refusal.Status().Continue; next != "" && next != options.Continue {
				options.Continue = next
				continue
			}
		}
		if err != nil {
			return nil, "", err
		}
		for _, o := range page.Items {
			objects = append(objects,
				metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion()})
		}
		version = cmp.Or(version, page.GetResourceVersion())
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return objects, version, nil
		}
	}
}

// isDeleted is true only for a 404 about this object, not for one about its namespace or API, or from a proxy.
func isDeleted(err error, resource schema.GroupVersionResource, name string) bool {
	var refusal *apierrors.StatusError
	if !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || !errors.As(err, &refusal) {
		return false
	}
	details := refusal.Status().Details
	return details != nil && details.Group == resource.Group && details.Name == name
}

package apiserver

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// readKeyring loads the keys and the resources that they may have encrypted. A missing Secret means a first
// installation only if nothing else shows an earlier one.
func (r *run) readKeyring(ctx context.Context) error {
	configurations, err := engine.List[corev1.Secret](ctx, r.runtime, r.secretRef(""), "role="+encryptionConfigName)
	if err != nil {
		return err
	}
	var traces []object.Ref
	for _, secret := range configurations {
		listed, err := encryption.Listed(secret.Data[encryptionConfigKey])
		if err != nil {
			return fmt.Errorf("secret %q: %w", secret.Name, err)
		}
		r.everEncrypted, traces = append(r.everEncrypted, listed...), append(traces, r.secretRef(secret.Name))
	}
	if r.keyringSecret, err = engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(keyringName)); err != nil {
		return err
	}
	if r.keyringSecret == nil {
		return r.refuseIfInstalled(ctx, traces)
	}
	if r.keyring, err = encryption.ParseKeyring(r.keyringSecret.Data); err != nil {
		return fmt.Errorf("secret %q is left as it is: %w", keyringName, err)
	}
	if wanted, active := *r.Encryption.KeyGeneration, r.keyring.Active.Generation; wanted < active {
		return fmt.Errorf("encryption.keyGeneration is %d, but the cluster already writes with generation %d; a rotation cannot be undone", wanted, active)
	}
	return nil
}

func (r *run) refuseIfInstalled(ctx context.Context, traces []object.Ref) error {
	deployment, err := r.runtime.Get(ctx, object.RefOf(r.deployment(r.facts)))
	if err != nil {
		return err
	}
	registration, err := r.virtual.Get(ctx, object.RefOf(apiService(servedAPIs[0], nil)))
	if err != nil {
		return err
	}
	for _, live := range []*object.Object{deployment, registration} {
		if live != nil {
			traces = append(traces, object.RefOf(live))
		}
	}
	if len(traces) == 0 {
		return nil
	}
	return fmt.Errorf("secret %q not found in namespace %s, but %s shows an earlier installation, whose data a new key could not read; restore the Secret", keyringName, r.Namespace, traces[0])
}

// ensureKey generates the wanted generation of the key. Unless it is the first, nothing is written with it yet.
func (r *run) ensureKey(ctx context.Context) error {
	switch generation := *r.Encryption.KeyGeneration; {
	case r.keyringSecret == nil:
		return r.storeKeyring(ctx, encryption.NewKeyring(generation, time.Now()))
	case !r.keyring.Has(generation):
		return r.storeKeyring(ctx, r.keyring.Add(generation, time.Now()))
	}
	return nil
}

func (r *run) storeKeyring(ctx context.Context, keyring encryption.Keyring) error {
	var previous *object.Object
	next := r.secret(keyringName, keyring.Data())
	if r.keyringSecret != nil {
		previous = object.From(r.keyringSecret)
		r.keyringSecret.Data = keyring.Data()
		next = object.From(r.keyringSecret)
	}
	stored, err := r.runtime.Store(ctx, previous, next)
	if err != nil {
		return err
	}
	r.keyring = keyring
	r.keyringSecret, err = object.As[corev1.Secret](stored)
	return err
}

// rotate takes the remaining steps of a rotation. The keyring alone says which is next, and each starts only when
// every pod runs with that keyring, so a run that is killed anywhere is resumed by the next.
func (r *run) rotate(ctx context.Context) error {
	for {
		generation := *r.Encryption.KeyGeneration
		next, step := r.keyring.Promote(generation), fmt.Sprintf("writing with key generation %d", generation)
		retiring := r.keyring.Active.Generation == generation
		if retiring {
			next, step = r.keyring.Retire(*r.Encryption.RetireKeysBefore), "dropping the retired keys"
			if len(next.Others) == len(r.keyring.Others) {
				return nil
			}
		}
		if safe, err := r.afterRollout(ctx, step); !safe {
			return err
		}
		if retiring && !r.runtime.Diff {
			if err := r.rewriteEncryptedObjects(ctx); err != nil {
				return fmt.Errorf("the old keys stay, since not every object could be rewritten: %w", err)
			}
		}
		r.runtime.Progress("%s: %s", name, step)
		if err := r.storeKeyring(ctx, next); err != nil {
			return err
		}
		if err := r.converge(ctx); err != nil {
			return err
		}
	}
}

// rewriteEncryptedObjects makes the server store every object under its first provider.
func (r *run) rewriteEncryptedObjects(ctx context.Context) error {
	if err := r.virtual.WaitHealthy(ctx, r.virtualSet(r.facts)); err != nil {
		return err
	}
	for _, listed := range slices.Concat(r.Encryption.Resources, encryption.Removed(r.Encryption.Resources, r.everEncrypted)) {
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
		_, err := client.Namespace(o.GetNamespace()).Patch(ctx, o.GetName(), types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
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

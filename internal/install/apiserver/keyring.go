package apiserver

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// encryptedAnnotation on the keys' Secret lists every resource that was ever encrypted, so that a backup has both.
const encryptedAnnotation = "garden-installer/encrypted-resources"

// storedConfiguration is an encryption configuration that pods use or may have used.
type storedConfiguration struct {
	encryption.Stored
	ref object.Ref
}

func (r *run) readConfigurations(ctx context.Context) ([]storedConfiguration, error) {
	secrets, err := engine.List[corev1.Secret](ctx, r.runtime, r.secretRef(""), "role="+encryptionConfigName)
	var configurations []storedConfiguration
	for _, secret := range secrets {
		stored, err := encryption.ParseConfiguration(secret.Data[encryptionConfigKey])
		if err != nil {
			return nil, fmt.Errorf("secret %q: %w", secret.Name, err)
		}
		configurations = append(configurations, storedConfiguration{stored, r.secretRef(secret.Name)})
	}
	return configurations, err
}

// readKeyring loads the keys and the resources that they may have encrypted. A missing Secret means a first
// installation only if nothing else shows an earlier one.
func (r *run) readKeyring(ctx context.Context) error {
	configurations, err := r.readConfigurations(ctx)
	if err != nil {
		return err
	}
	var leftovers []object.Ref
	for _, configuration := range configurations {
		r.everEncrypted, leftovers = append(r.everEncrypted, configuration.Listed()...), append(leftovers, configuration.ref)
		for _, resource := range encryption.Removed(r.Encryption.Resources, configuration.Encrypted()) {
			if slices.Contains(storedResources, resource) {
				r.runtime.Warn("%s is no longer in encryption.resources, and will be written to etcd unencrypted", resource)
			}
		}
	}
	if r.keyringSecret, err = engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(keyringName)); err != nil {
		return err
	}
	if r.keyringSecret == nil {
		return r.refuseIfInstalled(ctx, leftovers)
	}
	r.everEncrypted = append(r.everEncrypted, strings.Fields(r.keyringSecret.Annotations[encryptedAnnotation])...)
	if r.keyring, err = encryption.ParseKeyring(r.keyringSecret.Data); err != nil {
		return fmt.Errorf("secret %q is left as it is: %w", keyringName, err)
	}
	// A configuration with an unknown key may be the last copy of that key, and must not be pruned.
	for _, configuration := range configurations {
		if !configuration.ReadableWith(r.keyring) {
			return fmt.Errorf("%s encrypts with a key that secret %q lacks; restore the latest backup of the key, or delete "+
				"that configuration if nothing in etcd was written with it", configuration.ref, keyringName)
		}
	}
	if wanted, active := *r.Encryption.KeyGeneration, r.keyring.Active.Generation; wanted < active {
		return fmt.Errorf(
			"encryption.keyGeneration is %d, but the cluster already writes with generation %d; a rotation cannot be undone",
			wanted, active)
	}
	if before := *r.Encryption.RetireKeysBefore; r.keyring.HasBefore(before) {
		r.runtime.Warn("the keys before generation %d are to be dropped; earlier backups of etcd still need them", before)
	}
	return nil
}

// checkKeysUnchanged fails if keys or encrypted resources have changed since this run read them. A lock is not used,
// because a killed run would leave it behind.
func (r *run) checkKeysUnchanged(ctx context.Context) error {
	live, err := engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(keyringName))
	if err != nil {
		return err
	}
	if live == nil || !maps.EqualFunc(live.Data, r.keyringSecret.Data, bytes.Equal) {
		return changedMeanwhile(r.secretRef(keyringName))
	}
	configurations, err := r.readConfigurations(ctx)
	for _, configuration := range configurations {
		if len(encryption.Removed(r.allResources(), configuration.Listed())) > 0 {
			return changedMeanwhile(configuration.ref)
		}
	}
	return err
}

func changedMeanwhile(ref object.Ref) error {
	return fmt.Errorf("%s has changed during this run: %w", ref, engine.ErrConcurrent)
}

// allResources are those that are or were encrypted, sorted.
func (r *run) allResources() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Encryption.Resources, r.everEncrypted))))
}

func (r *run) refuseIfInstalled(ctx context.Context, leftovers []object.Ref) error {
	look := lookups{ctx: ctx}
	if ref := object.RefOf(r.deployment(r.facts)); look.exists(r.runtime, ref) {
		leftovers = append(leftovers, ref)
	}
	if ref := object.RefOf(apiService(servedAPIs[0], nil)); look.exists(r.virtual, ref) {
		leftovers = append(leftovers, ref)
	}
	if len(leftovers) == 0 {
		return look.err
	}
	return fmt.Errorf("secret %q not found in namespace %s, but %s shows an earlier installation, whose data a new key "+
		"could not read; restore the Secret", keyringName, r.Namespace, leftovers[0])
}

// ensureKey generates the wanted generation of the key. Unless it is the first, nothing is written with it yet.
func (r *run) ensureKey(ctx context.Context) error {
	switch generation := *r.Encryption.KeyGeneration; {
	case r.keyringSecret == nil:
		return r.storeKeyring(ctx, encryption.NewKeyring(generation, time.Now()))
	case !r.keyring.Has(generation):
		return r.storeKeyring(ctx, r.keyring.Add(generation, time.Now()))
	case !r.runtime.Diff && r.keyringSecret.Annotations[encryptedAnnotation] != strings.Join(r.allResources(), " "):
		return r.storeKeyring(ctx, r.keyring)
	}
	return nil
}

func (r *run) storeKeyring(ctx context.Context, keyring encryption.Keyring) error {
	r.remindOfBackup()
	r.keyring = keyring
	return r.updateKeyringSecret(ctx, func(secret *corev1.Secret) {
		secret.Data = keyring.Data()
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, encryptedAnnotation, strings.Join(r.allResources(), " "))
		delete(secret.Annotations, rewriteAnnotation)
	})
}

func (r *run) updateKeyringSecret(ctx context.Context, change func(*corev1.Secret)) error {
	var previous *object.Object
	next := &corev1.Secret{ObjectMeta: object.Meta(r.Namespace, keyringName, labels()), Type: corev1.SecretTypeOpaque}
	if r.keyringSecret != nil {
		previous, next = object.From(r.keyringSecret), r.keyringSecret
	}
	change(next)
	stored, err := r.runtime.Store(ctx, previous, object.From(next))
	if err == nil {
		r.keyringSecret, err = object.As[corev1.Secret](stored)
	}
	return err
}

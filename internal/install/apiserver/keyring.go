package apiserver

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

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
	var traces []object.Ref
	for _, configuration := range configurations {
		r.everEncrypted, traces = append(r.everEncrypted, configuration.Listed()...), append(traces, configuration.ref)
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
	// Going on would prune what may be the last copy of that key.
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
	return nil
}

// checkNotOvertaken fails if keys or encrypted resources have changed since this run read them. It stands in for a
// lock, which a killed run would leave behind.
func (r *run) checkNotOvertaken(ctx context.Context) error {
	live, err := engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(keyringName))
	if err != nil {
		return err
	}
	if live == nil || !maps.EqualFunc(live.Data, r.keyringSecret.Data, bytes.Equal) {
		return overtaken(r.secretRef(keyringName))
	}
	configurations, err := r.readConfigurations(ctx)
	for _, configuration := range configurations {
		if unknown := encryption.Removed(slices.Concat(r.Encryption.Resources, r.everEncrypted), configuration.Listed()); len(
			unknown) > 0 {
			return overtaken(configuration.ref)
		}
	}
	return err
}

func overtaken(ref object.Ref) error {
	return fmt.Errorf("%s has changed during this run, probably through another apply; apply again when that has ended",
		ref)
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
	return fmt.Errorf("secret %q not found in namespace %s, but %s shows an earlier installation, whose data a new key "+
		"could not read; restore the Secret", keyringName, r.Namespace, traces[0])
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

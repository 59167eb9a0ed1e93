package apiserver

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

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

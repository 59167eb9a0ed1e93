package apiserver

import (
	"context"
	"fmt"

	"example.com/garden-admission/internal/install/encryption"
)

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
			if err := r.stopUsingOldKeys(ctx, next); err != nil {
				return fmt.Errorf("the old keys stay: %w", err)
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

// stopUsingOldKeys rewrites all data with the active key. It deletes old configurations first, so that a rollback
// cannot write with an old key after the rewrite.
func (r *run) stopUsingOldKeys(ctx context.Context, remaining encryption.Keyring) error {
	if err := r.runtime.Prune(ctx, r.configurationSet(r.facts), r.runtimeSet(r.facts)); err != nil {
		return err
	}
	configurations, err := r.readConfigurations(ctx)
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		if !configuration.ReadableWith(remaining) {
			return fmt.Errorf("%s still encrypts with an old key; delete it if no pod uses it", configuration.ref)
		}
	}
	return r.rewriteEncryptedObjects(ctx)
}

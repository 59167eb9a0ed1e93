package isolation

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
)

// A bucket's credentials are readable by its client, so a client may only copy them from its backup section, where the
// check grantedReferences has judged them.

type bucketSpec struct {
	state.Placement
	state.Storage
	Provider struct {
		Type   string `json:"type"`
		Region string `json:"region"`
	} `json:"provider"`
}

var matchesBackupSection = Check{"matches its backup section", theObjects, func(w *write) {
	w.requireBackupSection(hardening.MatchingBuckets)
}}

var followsBackupSection = Check{"`spec` only to match its backup section", theObjects, func(w *write) {
	if !w.changesSpec() {
		return
	}
	var bucket, old bucketSpec
	if w.new.decodeSpec(&bucket) && w.old.decodeSpec(&old) && reflect.DeepEqual(bucket.Placement, old.Placement) &&
		slices.ContainsFunc(w.client.Identities(), bucket.IsOf) {
		w.requireBackupSection(hardening.UnchangedSpec)
	} else {
		w.object(hardening.UnchangedSpec,
			"a client may change the spec only of its own BackupBucket, and not spec.seedName or spec.shootRef")
	}
}}

func (w *write) requireBackupSection(name hardening.Rule) {
	var bucket bucketSpec
	readable, client := w.new.decodeSpec(&bucket), w.client
	if second, has := client.AsSeedExtension(); has && bucket.IsOf(second) {
		client = second
	}
	asked := state.NewBackup(bucket.Provider.Type, bucket.Provider.Region, bucket.Storage)
	finding := w.require(name, "a BackupBucket's provider, region, providerConfig and credentialsRef must be those in "+
		"the backup section of "+client.Kind.Kind+" "+client.String(), func(v *state.View) bool {
		configured, _ := v.BackupOf(client)
		return readable && configured != nil && *configured == asked
	})
	if _, exists := w.garden.BackupOf(client); finding != nil && !exists {
		finding.Code = http.StatusInternalServerError
	}
}

var unreservedName = Check{"is not named after another Seed's UID", theName, func(w *write) {
	isAnother := func(seed *state.Seed) bool { return !owns(w.garden, w.client, named(gardener.Seeds, "", seed.Name)) }
	w.insist(w.key.Name == "" || !slices.ContainsFunc(w.garden.SeedsWithUID(w.key.Name), isAnother), hardening.OwnObjects,
		"the BackupBucket's name is reserved")
}}

var movesWithItsShoot = Check{"`spec` only to move to its own bucket or its Shoot's seed", theObjects, func(w *write) {
	entry, old := state.As[state.BackupEntry](w.new.trimmed), state.As[state.BackupEntry](w.old.trimmed)
	client, shoot := w.client, gardener.Key{Namespace: w.key.Namespace, Name: old.OwningShoot()}
	w.insist(shoot.Name == "" || entry.OwningShoot() == shoot.Name, hardening.OwnObjects,
		"a client may not take a BackupEntry from its Shoot")
	w.require(hardening.UnchangedSpec, "a client may not change spec.shootRef, and may change spec.bucketName only to a "+
		"bucket of its own, and spec.seedName only to the Shoot's", func(v *state.View) bool {
		bucket, seed := entry.Spec.BucketName, entry.Spec.SeedName
		return reflect.DeepEqual(entry.Spec.ShootRef, old.Spec.ShootRef) &&
			(bucket == old.Spec.BucketName || ownsBucket(v, client, bucket)) &&
			(seed == old.Spec.SeedName || shoot.Name == "" || isOnSeed(v, shoot, seed))
	})
}}

func ownsBucket(v *state.View, client gardener.Client, name string) bool {
	bucket := v.BackupBucket(name)
	return bucket != nil && slices.ContainsFunc(client.Identities(), bucket.Spec.IsOf)
}

func isOnSeed(v *state.View, key gardener.Key, seed string) bool {
	shoot := v.Shoot(key)
	return shoot != nil && shoot.SeedName == seed
}

var isOnItsShootsSeed = Check{"follows its Shoot to another seed", theObjects, func(w *write) {
	var bastion, old state.Placement
	readable := w.new.decodeSpec(&bastion) && w.old.decodeSpec(&old)
	if readable && bastion.SeedName == old.SeedName {
		return
	}
	namespace := w.key.Namespace
	w.require(hardening.UnchangedSpec, "a Bastion's spec.seedName must be its Shoot's", func(v *state.View) bool {
		return readable && old.ShootRef != nil &&
			isOnSeed(v, gardener.Key{Namespace: namespace, Name: old.ShootRef.Name}, bastion.SeedName)
	})
}}

// The garbage collector deletes every other entry, and its backups with it.
var isSourceCopy = Check{"is named `source-*`", theName, func(w *write) {
	w.insist(strings.HasPrefix(w.key.Name, gardener.SourceEntryPrefix), hardening.OwnObjects,
		"a client may delete only the source- copy of a BackupEntry")
}}

// onlyFinalizers is what may change of credentials, by their resource.
var onlyFinalizers = map[*gardener.Resource][]fields{
	gardener.Secrets: {always, providerLabels}, gardener.WorkloadIdentities: {always, extensionLabels},
}

var producedOrBackupCredentials = Check{"is its own, or its buckets' credentials with only finalizers changed", theName,
	func(w *write) {
		if w.known == theObjects && !owns(w.garden, w.client, w.subject) &&
			w.unlistedChange(onlyFinalizers[w.resource], "", w.new.raw, w.old.raw) != "" {
			produced.run(w)
			return
		}
		client, credentials := w.client, w.vertex()
		w.requireOwn(hardening.ReadOnlyReferences, func(v *state.View) bool {
			return slices.ContainsFunc(client.Identities(), func(client gardener.Client) bool {
				backup, _ := v.BackupOf(client)
				return backup != nil && backup.Credentials == credentials || slices.ContainsFunc(v.BucketsWith(credentials),
					func(bucket *state.BackupBucket) bool { return bucket.Spec.IsOf(client) })
			})
		})
	}}

package restriction

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/judge"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

var seedTable = withUpdates(table{
	create(gardener.BackupBuckets):               decoded(ownBucket),
	{admissionv1.Delete, gardener.BackupBuckets}: seedBucketDeletion,
	create(gardener.BackupEntries):               decoded(seedEntry),
	create(gardener.Bastions):                    decoded(seedBastion),
	create(gardener.CertificateSigningRequests):  gardenletOnly(decoded(ownCertificate)),
	create(gardener.ClusterRoleBindings):         gardenletOnly(seedBinding),
	create(gardener.ConfigMaps):                  seedShootOwned,
	create(gardener.Gardenlets):                  seedGardenlet,
	create(gardener.InternalSecrets):             seedShootOwned,
	create(gardener.Leases):                      seedLease,
	create(gardener.Secrets):                     seedSecret,
	{admissionv1.Delete, gardener.Seeds}:         seedDeletion,
	{otherOperations, gardener.Seeds}:            seedItself,
	create(gardener.ServiceAccounts):             gardenletOnly(seedAccount),
	create(gardener.ShootStates):                 seedShootState,
})

// Seed restricts seeds' gardenlets and extensions.
func Seed(ctx context.Context, c *rule.Call) admission.Verdict {
	client, isClient := gardener.SeedClient(c.User, c.Groups)
	if !isClient {
		return admission.Allow(rule.NotApplicable)
	}
	verdict := seedTable.decide(ctx, agentCall{c, client, c.Known()})
	kind := gardener.ByKind(c.Kind.Group, c.Kind.Kind)
	if c.Operation != admissionv1.Create || kind == nil || verdict.Allowed {
		return verdict
	}
	// Gardener v1.150 allows creating what exists, so that the client hears AlreadyExists.
	if _, err := c.Live.Get(ctx, kind, c.Key(), state.MetadataOnly); err != nil {
		return verdict
	}
	c.Findings = []*judge.Finding{
		{Rule: hardening.JudgedCreates, Code: verdict.Code, Message: verdict.Message, Unnamed: true},
	}
	return admission.Allow(rule.AlreadyExists)
}

func (c agentCall) seed() string { return c.client.Name }

func (c agentCall) seedNamespace() string { return gardener.SeedNamespacePrefix + c.seed() }

func (c agentCall) hosts(key gardener.Key) bool {
	shoot := c.Garden.Shoot(key)
	return shoot != nil && shoot.SeedName == c.seed()
}

func seedBucketDeletion(c agentCall) admission.Verdict {
	seed := c.Garden.Seed(c.seed())
	if seed == nil {
		return c.cannotTell()
	}
	var bucket placed
	if err := rule.Decode("oldObject", c.OldObject, c.resource, &bucket); err != nil {
		return rule.Malformed(err)
	}
	return rule.NewerUnless(c.Name == seed.UID, ownBucket(c, &bucket))
}

func seedGardenlet(c agentCall) admission.Verdict {
	if c.Namespace != gardener.GardenNamespace {
		return invalid(http.StatusBadRequest, "a seed's Gardenlet must be in the namespace garden")
	}
	return seedItself(c)
}

func seedEntry(c agentCall, entry *backupEntry) admission.Verdict {
	if entry.Spec.SeedName != c.seed() {
		return c.allowIf(false)
	}
	if !strings.HasPrefix(entry.Metadata.Name, "source") {
		bucket := c.Garden.BackupBucket(entry.Spec.BucketName)
		if bucket == nil {
			return c.cannotTell()
		}
		return c.allowIf(bucket.Spec.SeedName == c.seed())
	}
	// While a Shoot is restored, its new seed reads the old seed's bucket through a copy of the entry.
	namespace := entry.Metadata.Namespace
	shoot := c.Garden.Shoot(gardener.Key{Namespace: namespace, Name: entry.OwningShoot()})
	if shoot == nil {
		return c.cannotTell()
	}
	if !shoot.Restoring && !shoot.MigratingLive {
		return c.allowIf(false)
	}
	original := c.Garden.BackupEntry(entry.Metadata.Key) // once the copy exists, the original moves on
	if original == nil {
		name := strings.TrimPrefix(entry.Metadata.Name, gardener.SourceEntryPrefix)
		original = c.Garden.BackupEntry(gardener.Key{Namespace: namespace, Name: name})
	}
	return rule.NewerUnless(shoot.Restoring, c.allowIf(original != nil && reflect.DeepEqual(original.Spec, entry.Spec)))
}

func seedBastion(c agentCall, bastion *placed) admission.Verdict {
	return c.allowIf(bastion.Spec.SeedName == c.seed())
}

func seedShootOwned(c agentCall) admission.Verdict {
	shoot, owned := gardener.OwningShoot(c.resource, c.Name)
	return c.allowIf(owned && c.hosts(gardener.Key{Namespace: c.Namespace, Name: shoot}))
}

func seedLease(c agentCall) admission.Verdict {
	switch {
	case c.client.Role == gardener.Extension:
		return c.allowIf(c.Namespace == c.seedNamespace())
	case c.Name == gardener.LeaderElectionLease:
		return c.allowIf(true)
	}
	return c.allowIf(c.Namespace == gardener.SeedLeaseNamespace && c.Name == c.seed())
}

func seedItself(c agentCall) admission.Verdict { return c.allowIf(c.Name == c.seed()) }

func seedDeletion(c agentCall) admission.Verdict {
	if c.Name == c.seed() {
		return c.allowIf(true)
	}
	managed := c.Garden.ManagedSeed(gardener.Key{Namespace: gardener.GardenNamespace, Name: c.Name})
	if managed == nil || !managed.Deleting || managed.Shoot == nil {
		return c.allowIf(false)
	}
	shoot := c.Garden.Shoot(*managed.Shoot)
	if shoot == nil {
		return c.cannotTell()
	}
	return c.allowIf(shoot.SeedName == c.seed())
}

func seedShootState(c agentCall) admission.Verdict {
	shoot := c.Garden.Shoot(c.Key())
	if shoot == nil {
		return c.cannotTell()
	}
	return c.allowIf(shoot.RunsOn(c.seed()))
}

package restriction

import (
	"context"
	"reflect"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

var seedTable = withUpdates(table{
	create(gardener.BackupBuckets):               decoded(newBucket),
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
		return otherUser(ctx, c)
	}
	call := newCall(ctx, c, client)
	verdict := seedTable.decide(call)
	kind := gardener.ByKind(c.Kind.Group, c.Kind.Kind)
	if c.Operation != admissionv1.Create || kind == nil || verdict.Allowed || call.isAboutSettings() {
		return call.isolate(verdict)
	}
	// Gardener v1.150 allows creating what exists, so that the client hears AlreadyExists.
	if _, err := c.Live.Get(ctx, kind, c.Key(), state.MetadataOnly); err != nil {
		return verdict
	}
	c.Findings = []*hardening.Finding{{Rule: hardening.JudgedCreates, Code: verdict.Code, Message: verdict.Message}}
	return call.isolate(admission.Allow(rule.AlreadyExists))
}

// otherUser judges the two sorts of users who can act as a seed without being its client.
func otherUser(ctx context.Context, c *rule.Call) admission.Verdict {
	resource := c.Known()
	if resource == gardener.CertificateSigningRequests {
		return bootstrapRequest(c)
	}
	// The seed authorizer lets such an extension make these writes, and the shoot restriction is not sent them.
	client, isClient := gardener.ShootClient(c.User, c.Groups)
	if !isClient || !client.MayBeSeedExtension() || resource != gardener.Seeds &&
		(action{c.Operation, resource}) != create(gardener.Bastions) && !deletesForeignBucket(c, client) {
		return admission.Allow(rule.NotApplicable)
	}
	asSeed := seedTable.decide(newCall(ctx, c, gardener.Client{Role: client.Role, Key: gardener.Key{Name: client.Name}}))
	c.ObjectUnless(asSeed.Allowed, hardening.OwnObjects, asSeed.Message)
	return newCall(ctx, c, client).isolate(admission.Allow(rule.Passed))
}

func (c agentCall) seed() string { return c.client.Name }

func (c agentCall) seedNamespace() string { return gardener.SeedNamespacePrefix + c.seed() }

func (c agentCall) hosts(key gardener.Key) bool {
	shoot := c.Garden.Shoot(key)
	return shoot != nil && shoot.SeedName == c.seed()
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
	var shoot *state.Shoot
	if ref := bastion.Spec.ShootRef; ref != nil {
		shoot = c.Garden.Shoot(gardener.Key{Namespace: c.Namespace, Name: ref.Name})
	}
	c.ObjectUnless(shoot != nil && shoot.RunsOn(c.seed()), hardening.OwnObjects,
		"a Bastion's Shoot must be on the client's seed")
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
	case c.Name == "gardenlet-leader-election":
		c.ObjectUnless(c.Namespace == c.seedNamespace() || !strings.HasPrefix(c.Namespace, gardener.SeedNamespacePrefix),
			hardening.OwnObjects, "the leader election Lease may not be in another seed's namespace")
		return c.allowIf(true)
	}
	return c.allowIf(c.Namespace == gardener.SeedLeaseNamespace && c.Name == c.seed())
}

func seedItself(c agentCall) admission.Verdict { return c.allowIf(c.Name == c.seed()) }

func seedDeletion(c agentCall) admission.Verdict {
	if c.Name == c.seed() {
		c.ObjectUnless(false, hardening.NoSelfManagement, "a client may not delete its own Seed")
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

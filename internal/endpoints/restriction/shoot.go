package restriction

import (
	"context"
	"net/http"
	"strings"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

var gardenadmTable = table{
	create(gardener.ConfigMaps):         inOwnNamespace,
	create(gardener.Secrets):            inOwnNamespace,
	create(gardener.WorkloadIdentities): inOwnNamespace,
	create(gardener.Projects): decoded(func(c agentCall, project *project) admission.Verdict {
		return c.allowIf(project.Spec.Namespace == c.client.Namespace)
	}),
	create(gardener.Shoots): decoded(func(c agentCall, shoot *withMetadata) admission.Verdict {
		return c.allowIf(c.isOwn(&shoot.Metadata.Key))
	}),
}

var shootTable = withUpdates(table{
	create(gardener.BackupBuckets):              decoded(ownBucket),
	create(gardener.BackupEntries):              decoded(shootEntry),
	create(gardener.CertificateSigningRequests): gardenletOnly(decoded(ownCertificate)),
	create(gardener.ConfigMaps):                 shootOwned,
	create(gardener.Gardenlets):                 namedAfterShoot,
	create(gardener.InternalSecrets):            shootOwned,
	create(gardener.Leases):                     shootLease,
	update(gardener.ManagedSeeds):               shootManagedSeed,
	create(gardener.Secrets):                    shootSecret,
	create(gardener.ServiceAccounts):            gardenletOnly(shootAccount),
	create(gardener.ShootStates):                shootState,
})

// Shoot restricts self-hosted shoots' gardenlets, extensions and gardenadm.
func Shoot(ctx context.Context, c *rule.Call) admission.Verdict {
	client, isClient := gardener.ShootClient(c.User, c.Groups)
	if !isClient {
		return admission.Allow(rule.NotApplicable)
	}
	if client.Role == gardener.Gardenadm {
		return gardenadmTable.decide(ctx, agentCall{c, client, c.Known()})
	}
	return shootTable.decide(ctx, agentCall{c, client, c.Known()})
}

func (c agentCall) isOwn(shoot *gardener.Key) bool { return shoot != nil && *shoot == c.client.Key }

func inOwnNamespace(c agentCall) admission.Verdict {
	return c.allowIf(c.Namespace == c.client.Namespace)
}

func shootState(c agentCall) admission.Verdict { return c.allowIf(c.Key() == c.client.Key) }

func shootEntry(c agentCall, entry *backupEntry) admission.Verdict {
	ref := entry.Spec.ShootRef
	return c.allowIf(ref != nil && c.isOwn(&ref.Key) && c.ownsBucket(entry.Spec.BucketName))
}

func shootOwned(c agentCall) admission.Verdict {
	shoot, owned := gardener.OwningShoot(c.resource, c.Name)
	return c.allowIf(owned && c.isOwn(&gardener.Key{Namespace: c.Namespace, Name: shoot}))
}

func namedAfterShoot(c agentCall) admission.Verdict {
	shoot, prefixed := strings.CutPrefix(c.Name, gardener.SelfHostedPrefix)
	if !prefixed {
		return invalid(http.StatusBadRequest, "the name must start with "+gardener.SelfHostedPrefix)
	}
	return c.allowIf(c.isOwn(&gardener.Key{Namespace: c.Namespace, Name: shoot}))
}

func shootLease(c agentCall) admission.Verdict {
	if c.client.Role == gardener.Extension {
		if _, isSeeds := c.client.AsSeedExtension(); isSeeds && c.Namespace == c.seedNamespace() {
			return c.allowIf(true)
		}
		return c.allowIf(c.Namespace == c.client.Namespace && strings.HasPrefix(c.Name, c.client.Name+"--"))
	}
	return namedAfterShoot(c)
}

func shootAccount(c agentCall) admission.Verdict {
	return c.allowIf(c.Namespace == c.client.Namespace &&
		strings.HasPrefix(c.Name, gardener.ExtensionAccountPrefix+c.client.Name+"--"))
}

func shootManagedSeed(c agentCall) admission.Verdict {
	var old struct {
		gardener.Header
		Spec struct {
			Shoot *state.Named `json:"shoot"`
		} `json:"spec"`
	}
	if err := rule.Decode("oldObject", c.OldObject, c.resource, &old); err != nil {
		return rule.Malformed(err)
	}
	shoot := old.Spec.Shoot
	return c.allowIf(shoot != nil && c.isOwn(&gardener.Key{Namespace: c.Namespace, Name: shoot.Name}))
}

func (c agentCall) runsManagedSeed(key gardener.Key) admission.Verdict {
	managed := c.Garden.ManagedSeed(key)
	if managed != nil && managed.Shoot == nil {
		return c.cannotTell()
	}
	return c.allowIf(managed != nil && c.isOwn(managed.Shoot))
}

func shootSecret(c agentCall) admission.Verdict {
	if _, owned := gardener.OwningShoot(gardener.Secrets, c.Name); owned {
		return shootOwned(c)
	}
	if name, generated := strings.CutPrefix(c.Name, gardener.GeneratedSecretPrefix); generated {
		return c.allowIf(c.ownsBucket(name))
	}
	if gardener.IsBootstrapToken(c.Key()) {
		return decoded(shootToken)(c)
	}
	return c.allowIf(false)
}

func shootToken(c agentCall, token *bootstrapToken) admission.Verdict {
	resource, target := token.target(c)
	if resource == gardener.ManagedSeeds {
		return c.runsManagedSeed(target)
	}
	target.Name = strings.TrimPrefix(target.Name, gardener.SelfHostedPrefix)
	return c.allowIf(resource == gardener.Gardenlets && c.isOwn(&target))
}

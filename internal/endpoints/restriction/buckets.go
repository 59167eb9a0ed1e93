package restriction

import (
	"context"
	"net/http"
	"reflect"
	"slices"

	corev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

type backupBucket struct {
	gardener.Header
	Spec struct {
		state.Placement
		state.Storage
		Provider struct {
			Type   string `json:"type"`
			Region string `json:"region"`
		} `json:"provider"`
	} `json:"spec"`
}

func (c agentCall) ownsBucket(name string) bool {
	bucket := c.Garden.BackupBucket(name)
	return bucket != nil && bucket.Spec.IsOf(c.client.Key)
}

func newBucket(c agentCall, bucket *backupBucket) admission.Verdict {
	if !bucket.Spec.IsOf(c.client.Key) {
		return c.allowIf(false)
	}
	isAnother := func(seed *state.Seed) bool { return c.serves != gardener.Seeds || seed.Name != c.seed() }
	c.ObjectUnless(c.Name == "" || !slices.ContainsFunc(c.Garden.SeedsWithUID(c.Name), isAnother),
		hardening.OwnObjects, "the BackupBucket's name is reserved")
	c.objectUnlessConfigured(bucket, hardening.MatchingBuckets)
	return c.allowIf(true)
}

// changedBucket lets a gardenlet pass on what changed in its backup section, such as new credentials.
func changedBucket(c agentCall) admission.Verdict {
	if sameSpec[corev1beta1.BackupBucketSpec](c) {
		return c.allowIf(true)
	}
	var bucket, old backupBucket
	stays := rule.Decode("object", c.Object, c.resource, &bucket) == nil &&
		rule.Decode("oldObject", c.OldObject, c.resource, &old) == nil &&
		reflect.DeepEqual(bucket.Spec.Placement, old.Spec.Placement) && bucket.Spec.IsOf(c.client.Key)
	c.ObjectUnless(stays, hardening.UnchangedSpec,
		"a client may change the spec only of its own BackupBucket, and not spec.seedName or spec.shootRef")
	if stays {
		c.objectUnlessConfigured(&bucket, hardening.UnchangedSpec)
	}
	return c.allowIf(true)
}

func (c agentCall) objectUnlessConfigured(bucket *backupBucket, name hardening.Rule) {
	spec := bucket.Spec
	asked := state.NewBackup(spec.Provider.Type, spec.Provider.Region, spec.Storage)
	configured, exists := c.Garden.BackupOf(c.client.Key)
	if configured != nil && *configured == asked {
		return
	}
	finding := &hardening.Finding{Rule: name, Message: "a BackupBucket's provider, region, providerConfig and " +
		"credentialsRef must be those in the backup section of " + c.serves.Kind + " " + c.client.String()}
	if !exists {
		finding.Code = http.StatusInternalServerError
	} else { // The gardenlet may have seen the section change before our watch did.
		live, client := c.Live, c.client.Key
		finding.Excused = func(ctx context.Context) bool {
			configured := state.CurrentBackupOf(ctx, live, client)
			return configured != nil && *configured == asked
		}
	}
	c.Findings = append(c.Findings, finding)
}

func deletesForeignBucket(c *rule.Call, client gardener.Client) bool {
	var bucket placed
	return c.Operation == admissionv1.Delete && c.Known() == gardener.BackupBuckets &&
		(rule.Decode("oldObject", c.OldObject, gardener.BackupBuckets, &bucket) != nil || !bucket.Spec.IsOf(client.Key))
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
	return rule.NewerUnless(c.Name == seed.UID, c.allowIf(bucket.Spec.SeedName == c.seed()))
}

package state

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// View reads the garden for one request. A look-up of an absent object gives nil. So does one of a kind that has not
// been loaded, and the view remembers it: whoever made the view must refuse the request if Unloaded is set.
type View struct {
	garden *Garden
	// Unloaded is a kind that was needed too early.
	Unloaded *gardener.Resource
	// Consulted are the kinds that were looked at.
	Consulted []*gardener.Resource
	// Absent describes the objects that were looked for in vain.
	Absent []string
	// Discreet keeps names out of Absent, for when they come from a Secret's value.
	Discreet bool

	// answers are the results of live reads. wanted are the reads that could change a look-up's result.
	answers map[read]*answer
	wanted  []read
}

func (g *Garden) View() View { return View{garden: g} }

func (v *View) need(resources ...*gardener.Resource) {
	for _, resource := range resources {
		if !slices.Contains(v.Consulted, resource) {
			v.Consulted = append(v.Consulted, resource)
		}
		if v.garden.tables[resource].phase.Load() == unseen {
			v.Unloaded = resource
		}
	}
}

func (v *View) cached(resource *gardener.Resource, key gardener.Key) record {
	v.need(resource)
	v.garden.mu.RLock()
	defer v.garden.mu.RUnlock()
	return find[record](v.garden, resource, key)
}

func (v *View) get(resource *gardener.Resource, key gardener.Key) record {
	found, extent := v.cached(resource, key), Update
	if found == nil {
		extent = Whole
	}
	if live := v.answerTo(read{resource, key, extent}); live != nil {
		found = live.record
	}
	if found == nil && v.Discreet {
		v.Absent = append(v.Absent, "a "+resource.Kind+" that the Secret leads to")
	} else if found == nil {
		v.Absent = append(v.Absent, resource.Kind+" "+key.String())
	}
	return found
}

func get[R record](v *View, resource *gardener.Resource, key gardener.Key) R {
	found, _ := v.get(resource, key).(R)
	return found
}

func members[R any](v *View, index Index, key gardener.Key, limit int, resources ...*gardener.Resource) []R {
	v.need(resources...)
	v.garden.mu.RLock()
	defer v.garden.mu.RUnlock()
	var found []R
	for _, r := range v.garden.indexes[indexKey{index, key}] {
		if found = append(found, r.(R)); len(found) == limit {
			break
		}
	}
	return found
}

// All is a limit that leaves nothing out.
const All = -1

func (v *View) Shoot(key gardener.Key) *Shoot { return get[*Shoot](v, gardener.Shoots, key) }

func (v *View) Seed(name string) *Seed {
	return get[*Seed](v, gardener.Seeds, gardener.Key{Name: name})
}

func (v *View) Namespace(name string) *Namespace {
	return get[*Namespace](v, gardener.Namespaces, gardener.Key{Name: name})
}

func (v *View) Project(name string) *Project {
	return get[*Project](v, gardener.Projects, gardener.Key{Name: name})
}

func (v *View) ManagedSeed(key gardener.Key) *ManagedSeed {
	return get[*ManagedSeed](v, gardener.ManagedSeeds, key)
}

func (v *View) Gardenlet(key gardener.Key) *Gardenlet {
	return get[*Gardenlet](v, gardener.Gardenlets, key)
}

func (v *View) BackupBucket(name string) *BackupBucket {
	return get[*BackupBucket](v, gardener.BackupBuckets, gardener.Key{Name: name})
}

func (v *View) BackupEntry(key gardener.Key) *BackupEntry {
	return get[*BackupEntry](v, gardener.BackupEntries, key)
}

// ShootsNaming lists, in no order, up to limit Shoots that name a ConfigMap or Secret.
func (v *View) ShootsNaming(index Index, named gardener.Key, limit int) []*Shoot {
	return members[*Shoot](v, index, named, limit, gardener.Shoots)
}

func (v *View) SeedsWithUID(uid string) []*Seed {
	return members[*Seed](v, seedsByUID, gardener.Key{Name: uid}, All, gardener.Seeds)
}

// LoggedInWith reports whether a client's certificate was requested with a bootstrap token.
func (v *View) LoggedInWith(client gardener.Client, token string) bool {
	requests := members[*clientCSR](v, csrsByRequester, gardener.Key{Name: gardener.TokenUser(token)}, All,
		gardener.CertificateSigningRequests)
	return slices.ContainsFunc(requests, func(csr *clientCSR) bool { return csr.subject == ClientVertex(client) })
}

// ShootOfIssuerSecret finds the Shoot whose issuer Secret that is, whether or not the Shoot asks for one.
func (v *View) ShootOfIssuerSecret(name string) *Shoot {
	uid := strings.TrimPrefix(name[strings.LastIndex(name, "--")+1:], "-")
	for _, shoot := range v.ShootsNaming(shootsByUID, gardener.Key{Name: uid}, All) { // several only among manifests
		if derived, known := shoot.IssuerSecretName(v.Namespace(shoot.Namespace)); known && derived == name {
			return shoot
		}
	}
	return nil
}

// ManagedSeedsBackedUpWith lists the ManagedSeeds whose template has a Secret as its backup credentials.
func (v *View) ManagedSeedsBackedUpWith(secret gardener.Key) []*ManagedSeed {
	return members[*ManagedSeed](v, managedSeedsByBackupSecret, secret, All, gardener.ManagedSeeds)
}

func (v *View) BucketsWith(credentials graph.Vertex) []*BackupBucket {
	buckets := members[*BackupBucket](v, bucketsByCredentials, KeyOf(credentials), All, gardener.BackupBuckets)
	return slices.DeleteFunc(buckets, func(bucket *BackupBucket) bool { return bucket.Spec.vertex() != credentials })
}

// TokenOwners lists the objects from whose name a bootstrap token's is derived.
func (v *View) TokenOwners(token string) (owners []graph.Vertex) {
	for _, owner := range members[identified](v, ownersOfToken, gardener.Key{Name: token}, All,
		gardener.ManagedSeeds, gardener.Gardenlets, gardener.Seeds, gardener.Shoots) {
		resource, key := owner.identify()
		owners = append(owners, Vertex(resource, key.Namespace, key.Name))
	}
	return owners
}

// ProviderLabels lists, in order, the labels that a Secret or an InternalSecret gets for its bindings' provider types.
func (v *View) ProviderLabels(resource *gardener.Resource, credentials gardener.Key) (labels []string) {
	index := bindingsByInternalSecret
	if resource == gardener.Secrets {
		index = bindingsBySecret
		v.need(gardener.SecretBindings)
	}
	for _, b := range members[binding](v, index, credentials, All, gardener.CredentialsBindings) {
		for _, name := range b.providerTypes() {
			if label := gardener.ProviderLabelPrefix + strings.TrimSpace(name); validation.IsQualifiedName(label) == nil {
				labels = append(labels, label)
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

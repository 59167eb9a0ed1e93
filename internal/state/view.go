package state

import (
	"slices"

	"example.com/garden-admission/internal/gardener"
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
	// catchUp, if set, looks for an object that the watch has not delivered.
	catchUp func(*gardener.Resource, gardener.Key) record
}

// View starts a view.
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
	found := v.cached(resource, key)
	if found == nil && v.catchUp != nil && v.Unloaded == nil && !v.Discreet {
		found = v.catchUp(resource, key)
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

// Shoot finds a Shoot.
func (v *View) Shoot(key gardener.Key) *Shoot { return get[*Shoot](v, gardener.Shoots, key) }

// Seed finds a Seed.
func (v *View) Seed(name string) *Seed {
	return get[*Seed](v, gardener.Seeds, gardener.Key{Name: name})
}

// Namespace finds a Namespace.
func (v *View) Namespace(name string) *Namespace {
	return get[*Namespace](v, gardener.Namespaces, gardener.Key{Name: name})
}

// Project finds a Project.
func (v *View) Project(name string) *Project {
	return get[*Project](v, gardener.Projects, gardener.Key{Name: name})
}

// ManagedSeed finds a ManagedSeed.
func (v *View) ManagedSeed(key gardener.Key) *ManagedSeed {
	return get[*ManagedSeed](v, gardener.ManagedSeeds, key)
}

// Gardenlet finds a Gardenlet.
func (v *View) Gardenlet(key gardener.Key) *Gardenlet {
	return get[*Gardenlet](v, gardener.Gardenlets, key)
}

// BackupBucket finds a BackupBucket.
func (v *View) BackupBucket(name string) *BackupBucket {
	return get[*BackupBucket](v, gardener.BackupBuckets, gardener.Key{Name: name})
}

// BackupEntry finds a BackupEntry.
func (v *View) BackupEntry(key gardener.Key) *BackupEntry {
	return get[*BackupEntry](v, gardener.BackupEntries, key)
}

// ShootsNaming lists, in no order, up to limit Shoots that name a ConfigMap or Secret.
func (v *View) ShootsNaming(index Index, named gardener.Key, limit int) []*Shoot {
	return members[*Shoot](v, index, named, limit, gardener.Shoots)
}

// SeedsWithUID lists the Seeds that have a UID.
func (v *View) SeedsWithUID(uid string) []*Seed {
	return members[*Seed](v, seedsByUID, gardener.Key{Name: uid}, All, gardener.Seeds)
}

// CSRsRequestedBy names the requests for gardenlet certificates that a user made.
func (v *View) CSRsRequestedBy(user string) []string {
	var names []string
	for _, csr := range members[*clientCSR](v, csrsByRequester, gardener.Key{Name: user}, All,
		gardener.CertificateSigningRequests) {
		names = append(names, csr.name)
	}
	return names
}

// ProviderTypes lists the provider types, as written, of the bindings of a Secret or an InternalSecret.
func (v *View) ProviderTypes(resource *gardener.Resource, credentials gardener.Key) []string {
	index := bindingsByInternalSecret
	if resource == gardener.Secrets {
		index = bindingsBySecret
		v.need(gardener.SecretBindings)
	}
	var types []string
	for _, b := range members[binding](v, index, credentials, All, gardener.CredentialsBindings) {
		types = append(types, b.providerTypes()...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

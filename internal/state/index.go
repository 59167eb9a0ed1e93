package state

import (
	"slices"

	"example.com/garden-admission/internal/gardener"
)

// Index is a way to find records by something that they name.
type Index uint8

const (
	ShootsByAuditPolicy Index = iota
	ShootsByAuthentication
	ShootsByAuthorization
	ShootsByKubeconfig
	shootsByUID
	seedsByUID
	bindingsBySecret
	bindingsByInternalSecret
	managedSeedsByBackupSecret
	bucketsByCredentials
	ownersOfToken
	csrsByRequester
	dependentsOfNamespace
	dependentsOfSeed
)

// dependents names, for a kind, the index of the records whose edges depend on an object of that kind.
var dependents = map[*gardener.Resource]Index{gardener.Namespaces: dependentsOfNamespace,
	gardener.Seeds: dependentsOfSeed}

// identified is a record that knows which object it is. Those in ownersOfToken and in the dependents' indexes do.
type identified interface {
	identify() (*gardener.Resource, gardener.Key)
}

type indexKey struct {
	index Index
	gardener.Key
}

// indexed is a record that can be found by more than its name. Its keys have no repeats.
type indexed interface {
	indexKeys() []indexKey
}

// indexes holds slices, not sets: most have one member, and removing from the longest takes microseconds.
type indexes map[indexKey][]record

func (x indexes) add(r record) {
	if i, isIndexed := r.(indexed); isIndexed {
		for _, key := range i.indexKeys() {
			x[key] = append(x[key], r)
		}
	}
}

func (x indexes) remove(r record) {
	i, isIndexed := r.(indexed)
	if !isIndexed {
		return
	}
	for _, key := range i.indexKeys() {
		members := x[key]
		last := len(members) - 1
		members[slices.Index(members, r)] = members[last]
		members[last] = nil
		if x[key] = members[:last]; last == 0 {
			delete(x, key)
		}
	}
}

func tokenKey(owner gardener.Key) indexKey {
	return indexKey{ownersOfToken, gardener.Key{Name: gardener.BootstrapTokenName(owner)}}
}

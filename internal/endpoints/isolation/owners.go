package isolation

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// subject is an object whose owner is asked for.
type subject struct {
	resource *gardener.Resource
	key      gardener.Key
	// record and metadata are set if a request carries the object: as it is stored, or as it is created if isNew.
	record   state.Trimmed
	metadata *metadata
	isNew    bool
}

func (s subject) vertex() graph.Vertex { return state.Vertex(s.resource, s.key.Namespace, s.key.Name) }

func named(resource *gardener.Resource, namespace, name string) subject {
	return subject{resource: resource, key: gardener.Key{Namespace: namespace, Name: name}}
}

func at(v graph.Vertex) subject { return named(state.ResourceOf(v), v.Namespace, v.Name) }

// owns is the one answer to "whose object is this?". It is narrower than what a client can reach: nothing of a child
// seed is its parent's, and nothing that is merely referred to is anybody's.
func owns(v *state.View, client gardener.Client, s subject) bool {
	if second, has := client.AsSeedExtension(); has && owns(v, second, s) {
		return true
	}
	switch namespace, name := s.key.Namespace, s.key.Name; s.resource {
	case gardener.Seeds:
		return client.Is(gardener.Seeds, s.key)
	case gardener.Gardenlets:
		return s.key == client.GardenletKey()
	case gardener.Shoots:
		return client.Is(gardener.Shoots, s.key) || client.Kind == gardener.Seeds && hosts(v, client.Name, s)
	case gardener.ShootStates:
		return owns(v, client, named(gardener.Shoots, namespace, name))
	case gardener.Leases:
		return ownsLease(client, s.key)
	case gardener.ClusterRoleBindings:
		account, isNamed := gardener.BootstrapperAccount(name)
		return isNamed && bootstrapAccounts.holds(account) &&
			owns(v, client, subject{resource: gardener.ServiceAccounts, key: account})
	case gardener.ServiceAccounts:
		if seed, bootstraps := strings.CutPrefix(name, gardener.BootstrapAccountPrefix); bootstraps {
			return owns(v, client, named(gardener.ManagedSeeds, namespace, seed))
		}
		shoot, _ := gardener.ExtensionAccountShoot(name)
		return isSeedNamespaceOf(client, namespace) || isShootIn(client, namespace, shoot)
	case gardener.ConfigMaps, gardener.InternalSecrets, gardener.Secrets:
		return ownsData(v, client, s)
	}
	return slices.Contains(assignable, s.resource) && isAssignedTo(v, client, s)
}

// assignable resources say in their spec whose they are.
var assignable = []*gardener.Resource{gardener.BackupBuckets, gardener.BackupEntries, gardener.Bastions,
	gardener.CertificateSigningRequests, gardener.ControllerInstallations, gardener.ManagedSeeds}

func hosts(v *state.View, seed string, shoot subject) bool {
	assigned, reported := shoot.record.Seeds()
	if assigned == "" && reported == "" {
		assigned, reported = v.Find(gardener.Shoots, shoot.key).Seeds()
	}
	return assigned == seed || reported == seed
}

func isSeedNamespaceOf(client gardener.Client, namespace string) bool {
	seed, isSeeds := strings.CutPrefix(namespace, gardener.SeedNamespacePrefix)
	return isSeeds && client.Is(gardener.Seeds, gardener.Key{Name: seed})
}

func isShootIn(client gardener.Client, namespace, name string) bool {
	return client.Is(gardener.Shoots, gardener.Key{Namespace: namespace, Name: name})
}

func ownsLease(client gardener.Client, lease gardener.Key) bool {
	switch {
	case client.Kind == gardener.Shoots && client.Role == gardener.Gardenlet:
		return lease == client.GardenletKey()
	case client.Kind == gardener.Shoots:
		return lease.Namespace == client.Namespace && strings.HasPrefix(lease.Name, client.Name+"--")
	case client.Role == gardener.Extension || strings.HasPrefix(lease.Namespace, gardener.SeedNamespacePrefix):
		return isSeedNamespaceOf(client, lease.Namespace)
	}
	return lease.Namespace == gardener.SeedLeaseNamespace && lease.Name == client.Name ||
		lease.Name == gardener.LeaderElectionLease
}

// ownsData goes by the object from which the name is derived, or else by the object's controller.
func ownsData(v *state.View, client gardener.Client, s subject) bool {
	switch isSecret := s.resource == gardener.Secrets; {
	case isSecret && bootstrapTokens.holds(s.key):
		return slices.ContainsFunc(v.TokenOwners(s.key.Name), func(o graph.Vertex) bool { return owns(v, client, at(o)) })
	case isSecret && issuerSecrets.holds(s.key):
		shoot := v.ShootOfIssuerSecret(s.key.Name)
		return shoot != nil && owns(v, client, subject{resource: gardener.Shoots, key: shoot.Key})
	case isSecret && generatedSecrets.holds(s.key):
		bucket := v.BackupBucket(strings.TrimPrefix(s.key.Name, gardener.GeneratedSecretPrefix))
		return bucket != nil && bucket.Spec.IsOf(client) && bucket.Generates(s.key) &&
			(client.Kind == gardener.Seeds) == (s.key.Namespace == gardener.GardenNamespace)
	}
	if shoot, derived := gardener.OwningShoot(s.resource, s.key.Name); derived {
		return owns(v, client, named(gardener.Shoots, s.key.Namespace, shoot))
	}
	controller := s.controller(v)
	if controller.Is(gardener.Shoots) && strings.HasPrefix(s.key.Name, controller.Name+".") { // a newer gardenlet's
		return owns(v, client, named(gardener.Shoots, s.key.Namespace, controller.Name))
	}
	// Old gardenlets copied backup credentials for a ManagedSeed. Any others may be shared with other seeds.
	return controller.Is(gardener.ManagedSeeds) && !s.isNew &&
		owns(v, client, named(gardener.ManagedSeeds, s.key.Namespace, controller.Name))
}

func (s subject) controller(v *state.View) gardener.Owner {
	meta := s.metadata
	if meta == nil && s.resource == gardener.Secrets && v.ManagedSeedsBackedUpWith(s.key) != nil {
		meta = liveMetadata(v, s.resource, s.key)
	}
	if meta != nil {
		if i := slices.IndexFunc(meta.Owners, func(o gardener.Owner) bool { return o.Controller }); i >= 0 {
			return meta.Owners[i]
		}
	}
	return gardener.Owner{}
}

// liveMetadata is empty until the object has been read, and if it does not exist.
func liveMetadata(v *state.View, resource *gardener.Resource, key gardener.Key) *metadata {
	var stored struct {
		Metadata metadata `json:"metadata"`
	}
	if object := v.Live(resource, key, state.MetadataOnly); object == nil || decode.Into(object, &stored) != nil {
		return &metadata{}
	}
	return &stored.Metadata
}

// isAssignedTo goes by the Seeds and Shoots that an object says it belongs to. A stored one may be moving between two,
// but a new one must name only the client's.
func isAssignedTo(v *state.View, client gardener.Client, s subject) bool {
	users := v.Users(s.resource, s.record)
	if users == nil && !s.isNew {
		users = v.Users(s.resource, v.Find(s.resource, s.key))
	}
	if s.resource == gardener.ManagedSeeds { // it also names the Seed that it deploys, which may not manage itself
		users = slices.DeleteFunc(users, func(user graph.Vertex) bool { return user.Kind == gardener.Seeds.Kind })
	}
	isOwn := func(user graph.Vertex) bool { return owns(v, client, at(user)) }
	switch original, isCopy := strings.CutPrefix(s.key.Name, gardener.SourceEntryPrefix); {
	case s.isNew:
		return users != nil && !slices.ContainsFunc(users, func(user graph.Vertex) bool { return !isOwn(user) })
	case users != nil:
		return slices.ContainsFunc(users, isOwn)
	// A gardenlet deletes these two by name, also when they are gone.
	case s.resource == gardener.BackupEntries && isCopy:
		return owns(v, client, named(s.resource, s.key.Namespace, original))
	case s.resource == gardener.BackupBuckets && client.Kind == gardener.Seeds:
		seed := v.Seed(client.Name)
		return seed != nil && seed.UID == s.key.Name
	}
	return false
}

func owned(name hardening.Rule) Check {
	return Check{"is its own", theName, func(w *write) {
		if !w.isNew || w.known == theObjects || !slices.Contains(assignable, w.resource) {
			w.requireOwn(name, nil)
		}
	}}
}

// requireOwn has one text for "absent" and "not yours". An object that is not the client's passes if otherwise holds.
func (w *write) requireOwn(name hardening.Rule, otherwise func(*state.View) bool) {
	if owns(w.garden, w.client, w.subject) {
		return
	}
	client, s := w.client, w.subject
	w.require(name, s.resource.Kind+" "+s.key.String()+" does not belong to "+client.String(), func(v *state.View) bool {
		return otherwise != nil && otherwise(v) || owns(v, client, s)
	})
}

func byGardenlet(name hardening.Rule) Check {
	return Check{"by a gardenlet", theUser, func(w *write) {
		w.insist(w.client.Role == gardener.Gardenlet, name, "only a gardenlet may write these "+w.resource.Plural)
	}}
}

var inOwnNamespace = Check{"is in its namespace", theName, func(w *write) {
	w.insist(w.key.Namespace == w.client.Namespace, hardening.GardenadmScope, "gardenadm may write only in its namespace")
}}

// usualOwners keeps a client from having the garbage collector delete an object, by naming an owner that does not
// exist, and from passing an object off as another's.
var usualOwners = Check{"gets no owner but the one that a gardenlet gives it", theObjects, func(w *write) {
	owners, before := w.new.Metadata.Owners, w.old.Metadata.Owners
	if slices.Equal(owners, before) {
		return
	}
	had := map[gardener.Owner]bool{}
	for _, owner := range before {
		had[owner] = true
	}
	added := slices.DeleteFunc(slices.Clone(owners), func(o gardener.Owner) bool { return had[o] })
	var kinds []*gardener.Resource
	if w.row != nil {
		kinds = w.row.Owners
	}
	client, s := w.client, w.subject
	message := "a client may not give this " + s.resource.Kind + " these owners"
	w.require(hardening.OwnObjects, message, func(v *state.View) bool {
		if len(added) != 1 {
			return len(added) == 0 && kinds != nil
		}
		i := slices.IndexFunc(kinds, added[0].Is)
		return i >= 0 && isUsualOwner(v, client, s, kinds[i], added[0])
	})
}}

func isUsualOwner(v *state.View, client gardener.Client, s subject, kind *gardener.Resource, o gardener.Owner) bool {
	if shoot, derived := gardener.OwningShoot(s.resource, s.key.Name); derived && shoot != o.Name {
		return false
	}
	owner, uid := named(kind, "", o.Name), o.UID
	switch kind {
	case gardener.Shoots:
		owner.key.Namespace = s.key.Namespace
		shoot := v.Shoot(owner.key)
		if shoot == nil {
			return false
		}
		uid = shoot.UID
	case gardener.Seeds:
		seed := v.Seed(o.Name)
		if seed == nil {
			return false
		}
		uid = seed.UID
	}
	// gardener-apiserver makes a Bastion's Shoot its owner, also when that Shoot has left.
	isFilledIn := s.resource == gardener.Bastions && slices.Contains(v.Users(s.resource, s.record), owner.vertex())
	return (o.UID == "" || o.UID == uid) && (isFilledIn || owns(v, client, owner))
}

var isDeletedChild = Check{"is the Seed of its ManagedSeed, which is being deleted", theName, func(w *write) {
	if owns(w.garden, w.client, w.subject) {
		w.object(hardening.NoSelfManagement, "a client may not delete its own Seed")
		return
	}
	client, managed := w.client, named(gardener.ManagedSeeds, gardener.GardenNamespace, w.key.Name)
	w.requireOwn(hardening.OwnObjects, func(v *state.View) bool {
		stored := v.ManagedSeed(managed.key)
		return stored != nil && stored.Deleting && owns(v, client, managed)
	})
}}

var labelledAsNamed = Check{"has the labels of the Shoot that it is named after", theObjects, func(w *write) {
	labels, before := w.new.Metadata.Labels, w.old.Metadata.Labels
	labelled := gardener.Key{Namespace: labels.ShootNamespace, Name: labels.ShootName}
	if w.operation == admissionv1.Update &&
		labelled == (gardener.Key{Namespace: before.ShootNamespace, Name: before.ShootName}) {
		return
	}
	shoot := w.garden.ShootOfIssuerSecret(w.key.Name)
	w.insist(shoot == nil || shoot.Key == labelled, hardening.IssuerSecretName,
		"an issuer Secret must be named <project>--<UID> after the Shoot that its labels name")
}}

package isolation

import (
	"slices"
	"strings"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// gardener-controller-manager approves a bootstrapper's request for any seed's certificate, and a client can make
// itself a bootstrapper. So each credential's name says which gardenlet it is for, and it gets only that certificate.

var hasNoExtraGroups = Check{"has no extra groups", theObjects, func(w *write) {
	w.insist(w.new.Data.ExtraGroups == nil, hardening.BootstrapCredentials,
		"a bootstrap token may not have auth-extra-groups")
}}

// describesItsOwner keeps a client's token from passing for an administrator's, even after its object has gone.
var describesItsOwner = Check{"has the id of the object in its description", theObjects, func(w *write) {
	resource, target := gardener.TokenTarget(description(w.new.Data.Description))
	target.Name = strings.TrimPrefix(target.Name, gardener.SelfHostedPrefix)
	w.insist(resource != nil && w.key.Name == gardener.BootstrapTokenName(target), hardening.BootstrapIdentity,
		"a bootstrap token's id must be derived from the ManagedSeed or Gardenlet in its description")
}}

// description is part of a Secret's value: never print it, or look up what it names.
func description(encoded decode.Raw) string {
	var text []byte
	_ = decode.Into(encoded, &text) // one that cannot be read names nothing
	return string(text)
}

var bindsOnlyItsAccount = Check{"binds the bootstrapper role to the ServiceAccount in its name", theObjects,
	func(w *write) {
		var role state.Named
		var subjects []state.Reference
		account, _ := gardener.BootstrapperAccount(w.key.Name)
		w.insist(decode.Into(w.new.RoleRef, &role) == nil && role.Name == gardener.BootstrapperRole &&
			decode.Into(w.new.Subjects, &subjects) == nil &&
			slices.Equal(subjects, []state.Reference{{Kind: gardener.ServiceAccounts.Kind, Key: account}}),
			hardening.BootstrapCredentials, "the binding's only subject must be the ServiceAccount "+account.String()+
				", and its role "+gardener.BootstrapperRole)
	}}

var ownOrItsLogin = Check{"is its own, or what it bootstrapped with", theName, func(w *write) {
	client, s := w.client, w.subject
	account := gardener.Key{Namespace: gardener.GardenNamespace, Name: gardener.BootstrapAccountPrefix + client.Name}
	var isLogin bool
	switch isSeeds := client.Kind == gardener.Seeds; s.resource {
	case gardener.ServiceAccounts:
		isLogin = isSeeds && s.key == account
	case gardener.ClusterRoleBindings:
		isLogin = isSeeds && s.key.Name == gardener.BootstrapperBindingName(account)
	default:
		isLogin = s.key.Name == client.TokenName() || w.garden.LoggedInWith(client, s.key.Name)
		if !isLogin && w.known == theObjects {
			shoot, isShoots, _ := gardener.TokenShoot(description(w.old.Data.Description))
			isLogin = isShoots && client.Is(gardener.Shoots, shoot)
		}
	}
	if !isLogin {
		produced.run(w)
	}
}}

var isForItsCredentials = Check{"is for the gardenlet that the credentials are for, or they are an administrator's",
	theObjects, func(w *write) {
		var request gardener.CSRSpec
		w.insist(w.new.decodeSpec(&request), hardening.BootstrapIdentity, "the request's spec cannot be read")
		asked, isForClient := request.Client()
		if !isForClient {
			return
		}
		user := w.user
		w.require(hardening.BootstrapIdentity, "these bootstrap credentials are not for the "+string(asked.Role)+" of "+
			asked.String(), func(v *state.View) bool { return mayBootstrap(v, user, asked) })
	}}

func mayBootstrap(v *state.View, user string, asked gardener.Client) bool {
	if seed, isAccount := gardener.BootstrapAccountSeed(user); isAccount {
		return asked == gardener.GardenletOf(gardener.Seeds, gardener.Key{Name: seed})
	}
	token := gardener.Key{Namespace: gardener.SystemNamespace, Name: gardener.TokenOf(user)}
	owners := v.TokenOwners(token.Name)
	isOwner := slices.ContainsFunc(owners, func(owner graph.Vertex) bool {
		return state.GardenletOf(owner).Is(asked.Kind, asked.Key)
	})
	if isOwner && asked.Role != gardener.Gardenadm || !isOwner && owners != nil {
		return isOwner
	}
	var stored parts
	if object := v.Live(gardener.Secrets, token, state.Whole); object == nil || decode.Into(object, &stored) != nil {
		// A client can delete its token once it has logged in, but then the id has an owner.
		return !isOwner && v.IsAbsent(gardener.Secrets, token, state.Whole)
	}
	resource, target := gardener.TokenTarget(description(stored.Data.Description))
	return resource == nil || asked == gardener.GardenletOf(resource, target)
}

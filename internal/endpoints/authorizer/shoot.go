package authorizer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

var shootRef = &Selector{Terms: []Term{{"spec.shootRef.name", "<shoot>"}, {"spec.shootRef.namespace", "<ns>"}}}

// Shoot is the authorizer for self-hosted shoots' gardenlets, extensions and gardenadm.
var Shoot = &Authorizer{
	Name: "shoot", Serves: gardener.Shoots, Identify: gardener.ShootClient,
	Graph: func(g *state.Garden) *graph.Graph { return g.ShootGraph },
	Rows: append([]Row{
		{Resource: gardener.BackupBuckets, Always: create, Path: verbs(read, write, remove), Subresources: statusFinalizers,
			Selector: shootRef},
		{Resource: gardener.BackupEntries, Always: create, Path: verbs(read, write, remove), Subresources: status,
			Selector: shootRef},
		{Resource: gardener.Bastions, Path: verbs(read, write), Subresources: status, Namespace: "<ns>",
			Selector: field("spec.shootRef.name", "<shoot>")},
		{Resource: gardener.CertificateSigningRequests, Role: gardener.Gardenlet, Always: create, Path: read,
			Subresources: []string{"shootclient"}},
		{Resource: gardener.CertificateSigningRequests, Role: gardener.Extension, Path: read},
		{Resource: gardener.ConfigMaps, Always: create, Path: verbs(read, write, remove)},
		{Resource: gardener.ControllerDeployments, Path: read},
		{Resource: gardener.ControllerInstallations, Path: verbs(read, write), Subresources: status, Selector: shootRef},
		{Resource: gardener.ControllerRegistrations, Always: read},
		{Resource: gardener.CoreEvents, Always: verbs(create, patch)},
		{Resource: gardener.Events, Always: verbs(create, patch)},
		{
			Resource: gardener.Gardenlets, Always: create, Path: verbs(read, write), Subresources: status,
			Namespace: "<ns>", Selector: field("metadata.name", gardener.SelfHostedPrefix+"<shoot>"),
		},
		{Resource: gardener.InternalSecrets, Always: create, Path: verbs(read, write, remove), Subresources: metadata},
		{Resource: gardener.Leases, Role: gardener.Gardenlet, Always: create, Path: verbs(read, write)},
		{Resource: gardener.Leases, Role: gardener.Extension, Specials: []Special{shootExtensionLeases}},
		{Resource: gardener.ManagedSeeds, Path: verbs(read, write), Subresources: status, Namespace: "<ns>",
			Selector: field("spec.shoot.name", "<shoot>")},
		{Resource: gardener.Namespaces, Path: read},
		{Resource: gardener.Projects, Path: read},
		{Resource: gardener.Secrets, Role: gardener.Gardenlet, Only: listingInGarden, Path: listing,
			Selector: label(gardener.RoleLabel, gardener.IssuerRole)},
		{Resource: gardener.Secrets, Always: create, Path: verbs(read, write, remove),
			Specials: []Special{tokenReading, tokenDeletion}},
		{Resource: gardener.Seeds, Always: listing, Path: verbs(get, remove), Specials: []Special{ownSeed}},
		{Resource: gardener.ServiceAccounts, Role: gardener.Gardenlet, Always: create, Path: verbs(get, write),
			Specials: []Special{
				may(nil, "<ns>", gardener.ExtensionAccountPrefix+"<shoot>--*"),
			}},
		{Resource: gardener.ServiceAccounts, Role: gardener.Extension, Path: get},
		{Resource: gardener.Shoots, Path: write, Subresources: status, Specials: []Special{may(read, "<ns>", "<shoot>")}},
		{Resource: gardener.ShootStates, Always: create, Path: verbs(read, patch), Subresources: metadata},
		identityMetadata, identities,
	}, gardenadmRows...),
}

var listingInGarden = &Condition{"list or watch in `garden`", func(q *question) bool {
	return q.Namespace == gardener.GardenNamespace && slices.Contains(listing, q.Verb)
}}

var shootExtensionLeases = Special{
	verbs(create, read, write, remove), "<ns>", "<shoot>--*",
	"create, get, list, watch, update, patch, delete in `<ns>`, where a name must start with `<shoot>--`",
	func(_ context.Context, q *question) (answer, bool) {
		if prefix := q.client.Name + "--"; q.Name != "" && !strings.HasPrefix(q.Name, prefix) {
			return noOpinion(WrongName, "the name must start with "+prefix), true
		}
		given := q.leasesIn(q.client.Namespace)
		return given.unless(given.Reason != SpecialCase || q.Verb != "deletecollection",
			hardening.ExtensionLeases, "an extension may not delete all of a project's leases"), true
	},
}

var ownSeed = Special{read, "", "<shoot>", "get, list, watch of `<shoot>`, or without a name",
	func(_ context.Context, q *question) (answer,
		bool) {
		return allow(SpecialCase), slices.Contains(read, q.Verb) && (q.Name == "" || q.Name == q.client.Name)
	}}

var tokenReading = Special{
	read, gardener.SystemNamespace, anyToken,
	"get, list, watch of the bootstrap token in `kube-system` whose id is derived from `<ns>/<shoot>`, and of no other",
	func(_ context.Context, q *question) (answer, bool) {
		if !q.isAboutBootstrapToken() || !slices.Contains(read, q.Verb) {
			return answer{}, false
		}
		return q.allowIf(q.Name == gardener.BootstrapTokenName(q.client.Key)), true
	},
}

// tokenDeletion reads live, because Secrets are never kept.
var tokenDeletion = Special{
	remove, gardener.SystemNamespace, anyToken,
	"delete of a bootstrap token whose description names `<ns>/<shoot>`, and of none that names another shoot",
	func(ctx context.Context, q *question) (answer, bool) {
		if !q.isAboutBootstrapToken() || q.Verb != "delete" {
			return answer{}, false
		}
		var token struct {
			Data struct {
				Description []byte `json:"description"`
			} `json:"data"`
		}
		object, err := q.Live.Get(ctx, gardener.Secrets, gardener.Key{Namespace: q.Namespace, Name: q.Name}, state.Whole)
		if err == nil {
			err = decode.Into(object, &token)
		}
		if err != nil {
			return failure(ReadFailed, err), !errors.Is(err, state.ErrNotFound)
		}
		owner, owned, err := gardener.TokenShoot(string(token.Data.Description))
		if err != nil {
			return failure(ReadFailed, err), true
		}
		return q.allowIf(owner == q.client.Key), owned
	},
}

func (q *question) allowIf(own bool) answer {
	if own {
		return allow(SpecialCase)
	}
	return noOpinion(WrongName, q.unrelated())
}

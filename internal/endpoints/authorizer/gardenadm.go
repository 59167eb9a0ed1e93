package authorizer

import (
	"context"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// gardenadmRows let gardenadm register its shoot, which no graph knows yet.
var gardenadmRows = []Row{
	gardenadmMay(gardener.CloudProfiles, get, ""),
	gardenadmMay(gardener.ConfigMaps, create, "<ns>"),
	gardenadmMay(gardener.ControllerDeployments, get, ""),
	gardenadmMay(gardener.ControllerRegistrations, get, ""),
	gardenadmMay(gardener.CredentialsBindings, create, "<ns>"),
	gardenadmMay(gardener.Projects, create, ""),
	gardenadmMay(gardener.SecretBindings, create, "<ns>"),
	gardenadmMay(gardener.Secrets, create, "<ns>"),
	gardenadmMay(gardener.Shoots, []string{"create", "patch", "mark-self-hosted"}, "<ns>"),
	gardenadmMay(gardener.WorkloadIdentities, create, "<ns>"),
}

func gardenadmMay(resource *gardener.Resource, allowed []string, namespace Pattern) Row {
	description := Pattern(strings.Join(allowed, ", "))
	if namespace != "" {
		description += " in `" + namespace + "`"
	}
	return Row{Resource: resource, Role: gardener.Gardenadm,
		Specials: []Special{{allowed, namespace, "", description, func(_ context.Context, q *question) (answer, bool) {
			switch {
			case !slices.Contains(allowed, q.Verb):
				return noOpinion(WrongVerb, ""), true
			case namespace != "" && q.Namespace != namespace.For(q.client):
				return noOpinion(WrongNamespace, ""), true
			}
			return allow(SpecialCase).unless(q.isInGardenadmScope(), hardening.GardenadmScope,
				"gardenadm may change only its own Shoot, and may use no subresource but that Shoot's status"), true
		}}}}
}

func (q *question) isInGardenadmScope() bool {
	switch own := q.Name == q.client.Name; q.Verb {
	case "mark-self-hosted":
		return own
	case "patch":
		return own && (q.Subresource == "" || q.Subresource == "status")
	}
	return q.Subresource == ""
}

package difference

import (
	"slices"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
)

// Permission is a sort of request that an authorizer allows for some objects.
type Permission struct {
	Role        gardener.Role
	Verb        string
	Resource    *gardener.Resource
	Subresource string
}

// Roles lists the sorts of client that an authorizer has rules for.
func Roles(a *authorizer.Authorizer) []gardener.Role {
	return slices.DeleteFunc([]gardener.Role{gardener.Gardenlet, gardener.Extension, gardener.Gardenadm},
		func(role gardener.Role) bool {
			return !slices.ContainsFunc(a.Rows, func(row authorizer.Row) bool { return row.Covers(role) })
		})
}

// Permissions lists an authorizer's permissions, so that a comparison can say what it has covered. Some come twice.
func Permissions(a *authorizer.Authorizer) (all []Permission) {
	for _, role := range Roles(a) {
		for _, row := range a.Rows {
			if !row.Covers(role) {
				continue
			}
			verbs := slices.Concat(row.Always, row.Path)
			for _, special := range row.Specials {
				if verbs = append(verbs, special.Verbs...); special.Verbs == nil {
					verbs = append(verbs, gardener.Verbs...)
				}
			}
			for _, verb := range verbs {
				for _, subresource := range append([]string{""}, row.Subresources...) {
					all = append(all, Permission{role, verb, row.Resource, subresource})
				}
			}
		}
	}
	return all
}

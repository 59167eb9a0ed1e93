package manifest

import (
	"slices"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/gardener"
)

// MeantKind gives the resource that a document of an unknown type was probably meant to be, and else nil.
func (d Document) MeantKind() *gardener.Resource {
	if d.Type.Version == "" || gardener.ByKind(d.Type.Group, d.Type.Kind) != nil {
		return nil
	}
	isNear := func(written, known string) bool {
		_, edits := spelling.Nearest(written, []string{known})
		return edits <= 2
	}
	// Other groups, such as Gardener's own for extensions, rightly have kinds of the same names.
	inOurGroups := slices.ContainsFunc(gardener.Resources, func(r *gardener.Resource) bool {
		return r.Group == d.Type.Group
	})
	for _, resource := range gardener.Resources {
		if resource.Group == d.Type.Group && isNear(d.Type.Kind, resource.Kind) ||
			resource.Kind == d.Type.Kind && (inOurGroups || isNear(d.Type.Group, resource.Group)) {
			return resource
		}
	}
	return nil
}

package query

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/gardener"
)

// Verbs lists those that some rule speaks of.
var Verbs = append(slices.Clip(gardener.Verbs), "mark-self-hosted")

var shortNames = map[string]*gardener.Resource{
	"bbc": gardener.BackupBuckets, "bec": gardener.BackupEntries, "cb": gardener.CredentialsBindings,
	"cm": gardener.ConfigMaps, "cpfl": gardener.CloudProfiles, "cprofile": gardener.CloudProfiles,
	"csr": gardener.CertificateSigningRequests, "ctrldeploy": gardener.ControllerDeployments, "ev": gardener.CoreEvents,
	"ctrlinst": gardener.ControllerInstallations, "ctrlreg": gardener.ControllerRegistrations, "gl": gardener.Gardenlets,
	"expclass": gardener.ExposureClasses, "expcls": gardener.ExposureClasses, "glet": gardener.Gardenlets,
	"ins": gardener.InternalSecrets, "ms": gardener.ManagedSeeds, "ns": gardener.Namespaces,
	"nscpfl": gardener.NamespacedCloudProfiles, "nsprofile": gardener.NamespacedCloudProfiles,
	"sa": gardener.ServiceAccounts, "sb": gardener.SecretBindings, "wi": gardener.WorkloadIdentities,
}

// KnownResources lists those that rules speak of, then the garden's others, of which only the names are known.
var KnownResources = sync.OnceValue(func() []*gardener.Resource {
	others := []*gardener.Resource{
		guessResource(schema.GroupVersionKind{Group: gardener.CoreGroup, Version: "v1beta1", Kind: "Quota"}),
		guessResource(schema.GroupVersionKind{Group: gardener.SeedManagementGroup, Version: "v1alpha1",
			Kind: "ManagedSeedSet"}),
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if kind.Version == "v1" && scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind+"List")) &&
			gardener.ByKind(kind.Group, kind.Kind) == nil {
			others = append(others, guessResource(kind))
		}
	}
	slices.SortFunc(others, func(a, b *gardener.Resource) int { return strings.Compare(a.String(), b.String()) })
	return slices.Concat(gardener.Resources, others)
})

var versionPrefix = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?\.`)

// ResourceOf gives the resource of an object's type, by Kubernetes' naming convention if no rule speaks of it.
func ResourceOf(kind schema.GroupVersionKind) *gardener.Resource {
	return cmp.Or(gardener.ByKind(kind.Group, kind.Kind), guessResource(kind))
}

func guessResource(kind schema.GroupVersionKind) *gardener.Resource {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return &gardener.Resource{Group: kind.Group, Version: kind.Version, Plural: plural.Resource, Kind: kind.Kind}
}

// ResolveResource reads a resource as kubectl does: plural, singular, kind or short name, in any case, perhaps followed
// by a version and a group. An unknown one is taken as written if it has a group and is no misspelling of a known one.
// The result is one of gardener.Resources if a rule speaks of it.
func ResolveResource(text string) (*gardener.Resource, error) {
	written := strings.ToLower(text)
	name, group, hasGroup := strings.Cut(written, ".")
	var spellings []string
	for _, r := range KnownResources() {
		singular := strings.ToLower(r.Kind)
		inGroup := strings.HasPrefix(r.Group+".", group+".") ||
			strings.TrimSuffix(group, ".") == strings.TrimSuffix(r.Version+"."+r.Group, ".")
		if (name == r.Plural || name == singular || shortNames[name] == r) && (group == "" || inGroup) {
			return r, nil
		}
		if hasGroup {
			spellings = append(spellings, r.String(), gardener.ResourceName(r.Group, singular, ""))
		} else {
			spellings = append(spellings, r.Plural, singular)
		}
	}
	suggestion := spelling.Suggest(written, spellings)
	if edits, isNear := spelling.Near(written, spelling.Meant(written, spellings)); name != "" && group != "" &&
		(!isNear || edits > 2) {
		version := versionPrefix.FindString(group)
		return &gardener.Resource{Group: strings.TrimPrefix(group, version), Version: strings.TrimSuffix(version, "."),
			Plural: name}, nil
	}
	return nil, fmt.Errorf("unknown resource %q%s", text, cmp.Or(suggestion, "; write a custom resource as PLURAL.GROUP"))
}

// ResourceNames lists the resources that some rule speaks of.
func ResourceNames() []string {
	var plurals []string
	for _, resource := range gardener.Resources {
		plurals = append(plurals, resource.Plural)
	}
	return plurals
}

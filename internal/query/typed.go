package query

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/words"
)

// otherVerbs are those that Kubernetes and Gardener ask RBAC about, and that no rule speaks of.
var otherVerbs = []string{"*", "approve", "attest", "bind", "escalate", "impersonate", "manage-members", "proxy",
	"sign", "use"}

// otherSubresources are those that the garden serves, and that no row of an authorizer names.
var otherSubresources = map[*gardener.Resource][]string{
	gardener.CertificateSigningRequests: {"approval", "status"},
	gardener.CloudProfiles:              {"status"},
	gardener.NamespacedCloudProfiles:    {"status"},
	gardener.Namespaces:                 {"finalize", "status"},
	gardener.Projects:                   {"status"},
	gardener.ServiceAccounts:            {"token"},
	gardener.Shoots:                     {"adminkubeconfig", "binding", "viewerkubeconfig"},
}

func subresourcesOf(resource *gardener.Resource) []string {
	all := slices.Clone(otherSubresources[resource])
	for _, row := range slices.Concat(authorizer.Seed.Rows, authorizer.Shoot.Rows) {
		if row.Resource == resource {
			all = append(all, row.Subresources...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// printedName is an object as answers write it: "Kind namespace/name" or "Kind:namespace/name", or a part of that.
var printedName = regexp.MustCompile(`^(?:(\w+)[ :])?(?:([\w-]+)/)?([^/ ]+)$`)

// Resolve turns an action that a person has typed into the one that kube-apiserver would ask about. The resource may be
// written as for kubectl, or as RESOURCE/SUBRESOURCE, and the name as answers write it. Unless exact, a verb or a
// subresource that the garden does not have is an error.
func (a Action) Resolve(exact bool) (Action, error) {
	written, rest, _ := strings.Cut(a.Resource, "/")
	resource, err := ResolveResource(written + words.OrElse(a.Group, ".", ""))
	if verb := strings.ToLower(a.Verb); slices.Contains(Verbs, verb) || slices.Contains(otherVerbs, verb) {
		a.Verb = verb
	} else if !exact || verb == "" {
		err = errors.Join(unknownWord("verb", a.Verb, Verbs), err)
	}
	if err != nil {
		return a, err
	}
	a.Group, a.Resource = resource.Group, resource.Plural
	subresources := subresourcesOf(resource)
	switch {
	case rest == "":
	case a.Name == "" && (a.Subresource != "" || !slices.Contains(subresources, rest)):
		a.Name = rest
	case a.Subresource != "" && a.Subresource != rest:
		return a, fmt.Errorf("the subresource is given twice, as %q and as %q", rest, a.Subresource)
	default:
		a.Subresource = rest
	}
	if a.Subresource != "" && !exact && slices.Contains(gardener.Resources, resource) &&
		!slices.Contains(subresources, a.Subresource) {
		return a, unknownWord("subresource of "+resource.Plural, a.Subresource, subresources)
	}
	if m := printedName.FindStringSubmatch(a.Name); m != nil && (m[1] == "" || m[1] == resource.Kind) {
		if m[2] != "" && a.Namespace != "" && m[2] != a.Namespace {
			return a, fmt.Errorf("the namespace is given twice, as %q and as %q", m[2], a.Namespace)
		}
		a.Namespace, a.Name = cmp.Or(m[2], a.Namespace), m[3]
	}
	return a.AsAsked()
}

func unknownWord(what, word string, known []string) error {
	return fmt.Errorf("unknown %s %q%s The known ones: %s", what, word, cmp.Or(spelling.Suggest(word, known), "."),
		cmp.Or(strings.Join(known, ", "), "none"))
}

// AsAsked follows kube-apiserver: a list or watch that selects one name has that name.
func (a Action) AsAsked() (Action, error) {
	_, labelErr := labels.Parse(a.LabelSelector)
	byField, fieldErr := fields.ParseSelector(a.FieldSelector)
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return a, fmt.Errorf("reading the selector: %w", err)
	} else if !a.IsListing() {
		return a, nil
	}
	name, isPinned := byField.RequiresExactMatch(NameField)
	if isPinned && a.Name != "" && a.Name != name {
		return a, fmt.Errorf("the object is named %q, but the field selector names %q", a.Name, name)
	}
	a.Name = cmp.Or(a.Name, name)
	return a, nil
}

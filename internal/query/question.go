// Package query answers operators' questions: why a request is allowed or refused, who may make it, and what a client
// reaches. Every verdict comes from the endpoints that the server runs. The commands and the explorer share it.
package query

import (
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

const authenticated = "system:authenticated"

type Identity struct {
	User   string   `json:"user"`
	Groups []string `json:"groups"`
}

// OrdinaryUser asks where nobody is named. No rule knows it.
var OrdinaryUser = Identity{"ordinary-user", []string{authenticated}}

// UsualIdentity gives a user the groups that go with its name.
func UsualIdentity(user string) Identity {
	var groups []string
	switch account, isAccount := strings.CutPrefix(user, gardener.ServiceAccountPrefix); {
	case isAccount:
		namespace, _, _ := strings.Cut(account, ":")
		groups = []string{gardener.ServiceAccountsGroup, gardener.ServiceAccountsGroup + ":" + namespace}
	case strings.HasPrefix(user, gardener.SeedUserPrefix):
		groups = []string{gardener.SeedsGroup}
	case strings.HasPrefix(user, gardener.ShootUserPrefix), strings.HasPrefix(user, gardener.GardenadmUserPrefix):
		groups = []string{gardener.ShootsGroup}
	}
	return Identity{user, append(groups, authenticated)}
}

func IdentityOf(client gardener.Client) Identity { return UsualIdentity(client.User()) }

// ParseGardenlet reads the name of a Seed, or the NAMESPACE/NAME of a Shoot.
func ParseGardenlet(kind *gardener.Resource, text string) (Identity, error) {
	client := gardener.ByLabel(text)
	if kind == gardener.Seeds {
		client = gardener.GardenletOf(kind, gardener.Key{Name: text})
	} else if client.Namespace == "" || client.Name == "" || strings.Contains(client.Name, "/") {
		return Identity{}, fmt.Errorf("a shoot is written NAMESPACE/NAME, not %q", text)
	}
	return IdentityOf(client), nil
}

func (i Identity) String() string {
	if len(i.Groups) == 0 {
		return i.User + ", in no group"
	}
	return i.User + ", in the groups " + strings.Join(i.Groups, ", ")
}

// Action is what somebody wants to do. The selectors are written as kubectl takes them.
type Action struct {
	Verb          string `json:"verb"`
	Group         string `json:"group"`
	Resource      string `json:"resource"`
	Subresource   string `json:"subresource,omitempty"`
	Namespace     string `json:"namespace,omitempty"`
	Name          string `json:"name,omitempty"`
	LabelSelector string `json:"labelSelector,omitempty"`
	FieldSelector string `json:"fieldSelector,omitempty"`
}

// NameField is what a field selector calls an object's name.
const NameField = "metadata.name"

var listing = []string{"list", "watch"}

// IsListing reports whether the verb takes selectors.
func (a Action) IsListing() bool { return slices.Contains(listing, a.Verb) }

// object gives the vertex that an action is about. It is zero for a resource that no rule speaks of.
func (a Action) object() graph.Vertex {
	switch resource := gardener.ByPlural(a.Group, a.Resource); resource {
	case nil:
		return graph.Vertex{}
	case gardener.Namespaces: // kube-apiserver gives a Namespace itself as its namespace
		return state.Vertex(resource, "", a.Name)
	default:
		return state.Vertex(resource, a.Namespace, a.Name)
	}
}

// String gives the action much as one would type it after kubectl.
func (a Action) String() string {
	return a.Verb + " " + gardener.ResourceName(a.Group, a.Resource, "") + words.OrElse(a.Name, " ", "") +
		words.OrElse(a.Namespace, " -n ", "") + words.OrElse(a.Subresource, " --subresource ", "") +
		words.OrElse(a.LabelSelector, " -l ", "") + words.OrElse(a.FieldSelector, " --field-selector ", "")
}

type Question struct {
	Identity
	Action
}

func (q Question) String() string { return q.User + ": " + q.Action.String() }

// Request gives the question as an authorizer gets it.
func (q Question) Request() *authorization.Request {
	request := &authorization.Request{User: q.User, Groups: q.Groups, Attributes: authorization.Attributes{
		Verb: q.Verb, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource, Namespace: q.Namespace, Name: q.Name,
	}}
	request.SetSelectors(q.LabelSelector, q.FieldSelector)
	return request
}

func IsClient(who Identity) bool {
	_, isClient := gardener.AnyClient(who.User, who.Groups)
	return isClient
}

// Package authorizer decides what the agents of seeds and of self-hosted shoots may touch.
// Both authorizers share one engine and differ in their tables.
package authorizer

import (
	"context"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Authorizer is a table, and whom and which graph it is for.
type Authorizer struct {
	// Name is "seed" or "shoot".
	Name string
	// Serves is the kind whose agents are the clients.
	Serves   *gardener.Resource
	Identify func(user string, groups []string) (gardener.Client, bool)
	Graph    func(*state.Garden) *graph.Graph
	// Rows are tried in order; the first for the resource and the client decides.
	Rows []Row
}

// Row holds the permissions on one resource.
type Row struct {
	Resource *gardener.Resource
	// Role limits the row to one sort of client. Without one it is for gardenlets and extensions.
	Role gardener.Role
	// Only limits the row to some requests.
	Only *Condition
	// Specials come first, in order, and ignore the subresource unless they say otherwise.
	Specials []Special
	// Namespace, if set, is the only one in which the verbs below are allowed.
	Namespace    Pattern
	Subresources []string
	// Always are allowed for any object; Path only for one from which a path leads to the client.
	Always, Path []string
	// Selector lets the client list and watch without a name.
	Selector *Selector
}

type Condition struct {
	Description string
	holds       func(*question) bool
}

// Special is a case that the general procedure does not cover.
type Special struct {
	// Verbs are those that it can allow; nil is every verb. Namespace and Name, where set, are the only ones for which it
	// can. A Name that ends in * is a prefix.
	Verbs           []string
	Namespace, Name Pattern
	Description     Pattern
	// decide gives false to pass the request on.
	decide func(context.Context, *question) (answer, bool)
}

// Pattern is text in which <seed>, <ns> and <shoot> stand for the client's own.
type Pattern string

// For fills in the client's names.
func (p Pattern) For(client gardener.Client) string {
	before, rest, found := strings.Cut(string(p), "<")
	if !found {
		return before
	}
	variable, after, _ := strings.Cut(rest, ">")
	value := client.Name
	if variable == "ns" {
		value = client.Namespace
	}
	return before + value + Pattern(after).For(client)
}

// Covers reports whether the row is for that sort of client.
func (r *Row) Covers(role gardener.Role) bool {
	return r.Role == role || r.Role == "" && role != gardener.Gardenadm
}

// Verbs that rows are made of.
var (
	get        = []string{"get"}
	create     = []string{"create"}
	patch      = []string{"patch"}
	remove     = []string{"delete"}
	read       = []string{"get", "list", "watch"}
	listing    = []string{"list", "watch"}
	write      = []string{"update", "patch"}
	leaseVerbs = slices.Concat(create, read, write, remove, []string{"deletecollection"})

	metadata         = []string{"metadata"}
	status           = []string{"metadata", "status"}
	statusFinalizers = []string{"finalizers", "metadata", "status"}
)

func verbs(groups ...[]string) []string { return slices.Concat(groups...) }

// may allows verbs, or any if there are none, on one object or, without a name, in a namespace.
// A name that ends in * is a prefix.
func may(allowed []string, namespace, name Pattern) Special {
	what, where := "every verb", " in `"+namespace+"`"
	if allowed != nil {
		what = strings.Join(allowed, ", ")
	}
	if name != "" {
		where = " of `" + namespace + "/" + name + "`"
	}
	prefix, isPrefix := strings.CutSuffix(string(name), "*")
	return Special{allowed, namespace, name, Pattern(what) + where, func(_ context.Context, q *question) (answer, bool) {
		if allowed != nil && !slices.Contains(allowed, q.Verb) || q.Namespace != namespace.For(q.client) {
			return answer{}, false
		}
		rest, matches := strings.CutPrefix(q.Name, Pattern(prefix).For(q.client))
		return allow(SpecialCase), matches && (name == "" || isPrefix || rest == "")
	}}
}

// For gives the authorizer that answers a client.
func For(client gardener.Client) *Authorizer {
	return map[*gardener.Resource]*Authorizer{gardener.Seeds: Seed, gardener.Shoots: Shoot}[client.Kind]
}

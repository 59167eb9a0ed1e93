package query

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Scope narrows a Reach. Its zero value leaves nothing out.
type Scope struct {
	Verb     string
	Resource *gardener.Resource
}

// ParseScope reads a verb and a resource, either of which may be empty.
func ParseScope(verb, resource string) (scope Scope, err error) {
	if verb != "" {
		if scope.Verb = strings.ToLower(verb); !slices.Contains(Verbs, scope.Verb) {
			err = unknownWord("verb", verb, Verbs)
		}
	}
	if resource != "" && err == nil {
		scope.Resource, err = ResolveResource(resource)
	}
	return scope, err
}

func (s Scope) keep(resource *gardener.Resource, verbs []string) []string {
	return slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool {
		return s.Resource != nil && s.Resource != resource || s.Verb != "" && s.Verb != verb
	})
}

// Reach is all that a client can touch.
type Reach struct {
	Omissions
	Identity
	Client graph.Vertex `json:"client"`
	// Narrowed says that a verb or a resource was given, which narrows Credentials too.
	Narrowed bool `json:"narrowed"`
	// ChildSeeds are the other seeds from which a path leads to Client.
	ChildSeeds  []string       `json:"childSeeds"`
	Objects     []Reached      `json:"objects"`
	Permissions []Permission   `json:"grants"`
	Unenforced  []Unenforced   `json:"unenforced"`
	Hints       []string       `json:"hints"`
	Credentials []graph.Vertex `json:"credentials"`
}

// Reached is an object from which a path leads to the client. It need not exist.
type Reached struct {
	graph.Vertex
	Verbs []string `json:"verbs"`
	// Link is the first hop of that path. The client's own object has none.
	Link graph.Hop `json:"link,omitzero"`
	// Through names the child seed that the path passes first, if any.
	Through string `json:"through,omitempty"`
	// Granted says that there is no path yet: the client may name the object, and then use it.
	Granted bool `json:"granted,omitempty"`
	// Absent is set by LeaveOutAbsent.
	Absent bool `json:"absent,omitempty"`
}

// credentialVerbs gives the verb by which an object of a kind yields a credential.
var credentialVerbs = map[string]string{
	gardener.Secrets.Kind: "get", gardener.InternalSecrets.Kind: "get", gardener.ShootStates.Kind: "get",
	gardener.WorkloadIdentities.Kind: "create",
}

func isCredential(v graph.Vertex) bool { return credentialVerbs[v.Kind] != "" }

// Reach finds candidates in the graph, and lists the verbs that Explain would allow on each.
func (ev *Evaluator) Reach(ctx context.Context, who Identity, scope Scope) (*Reach, error) {
	defer ev.ignoreQuarantine()()
	if ev.Garden.InQuarantine(who.User) {
		ev.caveat("What is listed is what a client has without its quarantine.")
	}
	clients := ev.clientsOf(who)
	if len(clients) == 0 {
		return nil, fmt.Errorf(
			"RBAC alone decides for %s: the authorizers answer only for gardenlets, their extensions and gardenadm", who)
	}
	r := &Reach{Identity: who, Client: state.ClientVertex(clients[0]), Narrowed: scope != Scope{}}
	if doubt := ev.DoubtClient(who); doubt != nil {
		return nil, doubt
	}
	candidates := map[graph.Vertex]Reached{}
	if ev.hasAgents(clients[0]) {
		for _, v := range ev.grantedTo(ctx, clients[0]) {
			candidates[v] = Reached{Vertex: v, Granted: true}
		}
	}
	for _, client := range slices.Backward(clients) {
		maps.Copy(candidates, ev.LeadingTo(client))
		for _, row := range authorizer.For(client).Rows {
			for _, p := range ev.permissions(ctx, &row, client, who.User) {
				if p.Verbs = scope.keep(row.Resource, p.Verbs); len(p.Verbs) > 0 && p.Reason != authorizer.PathFound {
					r.Permissions = append(r.Permissions, p)
				}
			}
		}
	}
	for _, v := range slices.SortedFunc(maps.Keys(candidates), graph.Compare) {
		if v.Kind == gardener.Seeds.Kind && v != r.Client {
			r.ChildSeeds = append(r.ChildSeeds, v.Name)
		}
		if err := ev.addObject(ctx, r, candidates[v], scope); err != nil {
			return nil, err
		}
	}
	if r.Client.Kind == gardener.Seeds.Kind && len(scope.keep(gardener.Secrets, []string{"get"})) > 0 {
		secrets, _ := ev.existing(ctx, gardener.Secrets, gardener.SeedNamespacePrefix+r.Client.Name)
		r.Credentials = append(r.Credentials, ev.allowed(ctx, who, "get", secrets)...)
	}
	slices.SortFunc(r.Credentials, graph.Compare)
	r.Credentials = slices.Compact(r.Credentials)
	for _, kind := range state.Kinds {
		ev.consult(kind.Resource)
	}
	r.Unenforced = ev.unenforced()
	r.Omissions = ev.omissions()
	return r, nil
}

// clientsOf lists who a user is to the authorizers.
func (ev *Evaluator) clientsOf(who Identity) (clients []gardener.Client) {
	for _, e := range endpoints.Authorizations {
		if client, isClient := e.Authorizer.Identify(who.User, who.Groups); isClient {
			clients = append(clients, client)
			if authorizer.IsSeedExtensionToo(authorizer.World{Garden: ev.Garden, Now: ev.now}, client) {
				clients = append(clients, client.Identities()[1])
			}
		}
	}
	return clients
}

// LeadingTo walks the open edges backwards.
func (ev *Evaluator) LeadingTo(client gardener.Client) map[graph.Vertex]Reached {
	target := state.ClientVertex(client)
	found := map[graph.Vertex]Reached{target: {Vertex: target}}
	for v, h := range graph.Walk(target, authorizer.For(client).Graph(ev.Garden).Incoming, ev.isOpen) {
		through := found[h.To].Through
		if h.To.Kind == gardener.Seeds.Kind && h.To != target {
			through = h.To.Name
		}
		found[v] = Reached{Vertex: v, Link: h, Through: through}
	}
	return found
}

func (ev *Evaluator) addObject(ctx context.Context, r *Reach, object Reached, scope Scope) error {
	resource := state.ResourceOf(object.Vertex)
	if object.Name == "" {
		return nil
	}
	for _, verb := range scope.keep(resource, Verbs) {
		action := ActionOn(verb, object.Vertex)
		if resource == gardener.WorkloadIdentities && verb == "create" {
			action.Subresource = "token"
		}
		// To be allowed to create any object is to touch none that exists.
		if verb == "create" && ev.Decide(ctx, Question{r.Identity, action}).Reason == authorizer.AlwaysAllowed {
			continue
		}
		v, err := ev.judge(ctx, Question{r.Identity, action}, false)
		if err != nil && !v.authorized() {
			return err
		} else if err != nil { // a plan is urgent, and one write too many in it does no harm
			ev.caveat("Some writes are listed although admission could not decide on them.")
		}
		if v.allowed() || object.Granted && v.isGranted {
			object.Verbs = append(object.Verbs, verb)
		}
	}
	if len(object.Verbs) > 0 {
		r.Objects = append(r.Objects, object)
	}
	if slices.Contains(object.Verbs, credentialVerbs[object.Kind]) {
		r.Credentials = append(r.Credentials, object.Vertex)
	}
	return nil
}

func ActionOn(verb string, object graph.Vertex) Action {
	kind := state.ResourceOf(object)
	return Action{Verb: verb, Group: kind.Group, Resource: kind.Plural, Namespace: object.Namespace, Name: object.Name}
}

// allowed keeps the objects on which the authorizers allow a verb.
func (ev *Evaluator) allowed(ctx context.Context, who Identity, verb string, objects []graph.Vertex) []graph.Vertex {
	return slices.DeleteFunc(slices.Clone(objects), func(v graph.Vertex) bool {
		return ev.Decide(ctx, Question{who, ActionOn(verb, v)}).Outcome != authorization.Allowed
	})
}

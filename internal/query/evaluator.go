package query

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Evaluator asks the endpoints for one command or page. It logs and counts nothing, uses one point in time, and reads
// each object once.
type Evaluator struct {
	*endpoints.Set
	// Reviewer, if set, lets answers include RBAC.
	Reviewer Reviewer

	now    time.Time
	source state.Live
	// consulted holds the kinds on which the answers so far depend.
	consulted map[*gardener.Resource]bool
	// contentMatters says that a write was asked about without its object.
	contentMatters bool
	inventory      inventory
	caveats        []string
}

func NewEvaluator(set *endpoints.Set) *Evaluator {
	ev := &Evaluator{Set: set.Unrecorded(), now: set.Now(), source: set.Live, consulted: map[*gardener.Resource]bool{}}
	ev.inventory = inventory{map[graph.Vertex][]graph.Vertex{}, map[*gardener.Resource]bool{},
		map[graph.Vertex]state.Grants{}}
	ev.Live = readOnce{set.Live, ev, map[read]func() ([]byte, error){}}
	ev.Now, ev.Consulted = func() time.Time { return ev.now }, ev.consult
	return ev
}

// Decide asks the authorizers in kube-apiserver's order. It gives the first allow, or else the answer of the first that
// knows the user.
func (ev *Evaluator) Decide(ctx context.Context, question Question) authorizer.Result {
	if ev.hasOnlyTheGuard() && isRead(question.Verb) {
		defer ev.ignoreQuarantine()()
	}
	request := question.Request()
	var decided authorizer.Result
	for i, e := range endpoints.Authorizations {
		result := ev.Authorize(ctx, e.Authorizer, request)
		if result.Outcome == authorization.Allowed {
			return result
		}
		if i == 0 || decided.Reason == authorizer.NotAClient {
			decided = result
		}
	}
	return decided
}

func (ev *Evaluator) hasOnlyTheGuard() bool {
	return ev.Running != nil && ev.Running.Guard != nil && ev.Running.Server == nil
}

func (ev *Evaluator) ignoreQuarantine() (restore func()) {
	before := ev.IgnoresQuarantine
	ev.IgnoresQuarantine = true
	return func() { ev.IgnoresQuarantine = before }
}

// Ask is Decide, with an authorizer's failure as an error.
func (ev *Evaluator) Ask(ctx context.Context, question Question) (authorizer.Result, error) {
	result := ev.Decide(ctx, question)
	if result.Outcome == authorization.Failed {
		return result, errors.New("cannot decide: " + result.Message)
	}
	return result, nil
}

// Clients lists, in order, the gardenlets of the Seeds or Shoots that exist, or that some object names.
func (ev *Evaluator) Clients(authorizers ...*authorizer.Authorizer) (clients []gardener.Client) {
	for _, a := range authorizers {
		for _, v := range a.Graph(ev.Garden).Vertices(ev.now, func(v graph.Vertex) bool { return v.Kind == a.Serves.Kind }) {
			clients = append(clients, state.GardenletOf(v))
		}
	}
	return clients
}

// Mentioned lists the objects of a kind that either graph has. Those in both come twice.
func (ev *Evaluator) Mentioned(kind string) []graph.Vertex {
	isOfKind := func(v graph.Vertex) bool { return v.Kind == kind }
	return append(ev.Garden.SeedGraph.Vertices(ev.now, isOfKind), ev.Garden.ShootGraph.Vertices(ev.now, isOfKind)...)
}

// readOnce spares the garden the same read for each of 10,000 gardenlets.
type readOnce struct {
	state.Live
	evaluator *Evaluator
	results   map[read]func() ([]byte, error)
}

type read struct {
	resource *gardener.Resource
	key      gardener.Key
	extent   state.Extent
}

const readTimeout = 30 * time.Second

func (r readOnce) Get(ctx context.Context, kind *gardener.Resource, key gardener.Key, extent state.Extent) ([]byte,
	error) {
	r.evaluator.consult(kind)
	id := read{kind, key, extent}
	if r.results[id] == nil {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		r.results[id] = sync.OnceValues(func() ([]byte, error) { return r.Live.Get(ctx, kind, key, extent) })
	}
	return r.results[id]()
}

func (r readOnce) List(ctx context.Context, kind *gardener.Resource, query state.Query) ([][]byte, error) {
	r.evaluator.consult(gardener.ByPlural(kind.Group, kind.Plural))
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return r.Live.List(ctx, kind, query)
}

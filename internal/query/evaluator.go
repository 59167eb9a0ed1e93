package query

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Evaluator is the endpoints for the length of one command: unrecorded, at one instant, and reading each object once.
type Evaluator struct {
	*endpoints.Set
	now   time.Time
	reads *readOnce
}

// NewEvaluator stops the clock.
func NewEvaluator(set *endpoints.Set) *Evaluator {
	ev := &Evaluator{Set: set.Unrecorded(), now: set.Now(),
		reads: &readOnce{Live: set.Live, results: map[read]readResult{}}}
	ev.Live, ev.Now = ev.reads, func() time.Time { return ev.now }
	return ev
}

// Decide asks the authorizers in kube-apiserver's order. The first allow wins; else the first that knows the user.
func (ev *Evaluator) Decide(ctx context.Context, question Question) authorizer.Result {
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

// Ask is decide, with an authorizer's failure as an error.
func (ev *Evaluator) Ask(ctx context.Context, question Question) (authorizer.Result, error) {
	result := ev.Decide(ctx, question)
	if result.Outcome == authorization.Failed {
		return result, errors.New("cannot decide: " + result.Message)
	}
	return result, nil
}

// Clients lists the Seeds or Shoots that exist, or that some object names.
func (ev *Evaluator) Clients(a *authorizer.Authorizer) []graph.Vertex {
	return a.Graph(ev.Garden).Vertices(ev.now, func(v graph.Vertex) bool { return v.Kind == a.Serves.Kind })
}

// Seeds lists, in order, the seeds that exist or that some object names.
func Seeds(set *endpoints.Set) []string { return names(NewEvaluator(set).Clients(authorizer.Seed)) }

// Shoots lists, as namespace/name, the shoots that exist or that some object names.
func Shoots(set *endpoints.Set) []string { return names(NewEvaluator(set).Clients(authorizer.Shoot)) }

func names(vertices []graph.Vertex) []string {
	found := make([]string, len(vertices))
	for i, v := range vertices {
		found[i] = KeyOf(v).String()
	}
	slices.Sort(found)
	return found
}

// KeyOf gives a vertex's namespace and name.
func KeyOf(v graph.Vertex) gardener.Key { return gardener.Key{Namespace: v.Namespace, Name: v.Name} }

// ListSecrets reads their names only.
func (ev *Evaluator) ListSecrets(ctx context.Context, query state.Query) ([]graph.Vertex, error) {
	items, err := ev.Live.List(ctx, gardener.Secrets, query)
	var secrets []graph.Vertex
	for _, item := range items {
		var secret struct {
			Metadata gardener.Key `json:"metadata"`
		}
		if err := decode.Into(item, &secret); err != nil {
			return nil, err
		}
		secrets = append(secrets, state.Vertex(gardener.Secrets, secret.Metadata.Namespace, secret.Metadata.Name))
	}
	return secrets, err
}

// GardenletOf gives the identity of a Seed's or a Shoot's gardenlet.
func GardenletOf(client graph.Vertex) Identity {
	if client.Kind == gardener.Seeds.Kind {
		return SeedGardenlet(client.Name)
	}
	return ShootGardenlet(KeyOf(client))
}

// readOnce spares the garden the same read for each of 10,000 gardenlets.
type readOnce struct {
	state.Live
	results map[read]readResult
	// asked lists the resources that were read.
	asked []*gardener.Resource
}

type read struct {
	resource *gardener.Resource
	key      gardener.Key
	extent   state.Extent
}

type readResult struct {
	object []byte
	err    error
}

const readTimeout = 10 * time.Second

func (r *readOnce) Get(ctx context.Context, resource *gardener.Resource, key gardener.Key, extent state.Extent) ([]byte,
	error) {
	r.note(resource)
	result, known := r.results[read{resource, key, extent}]
	if !known {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		result.object, result.err = r.Live.Get(ctx, resource, key, extent)
		r.results[read{resource, key, extent}] = result
	}
	return result.object, result.err
}

func (r *readOnce) List(ctx context.Context, resource *gardener.Resource, query state.Query) ([][]byte, error) {
	r.note(gardener.ByPlural(resource.Group, resource.Plural))
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return r.Live.List(ctx, resource, query)
}

func (r *readOnce) note(resource *gardener.Resource) {
	if resource != nil && !slices.Contains(r.asked, resource) {
		r.asked = append(r.asked, resource)
	}
}

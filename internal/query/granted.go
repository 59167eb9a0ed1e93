package query

import (
	"context"
	"maps"
	"slices"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/isolation"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Granted is the reason code for an object that a client has no path to, but may name and then read.
const Granted = "granted"

const grantedRule = "it was granted the object: it may name it in its Seed or Shoot, and then use it"

// nameable are the kinds that a client can use once it has named an object of them.
var nameable = []*gardener.Resource{gardener.ConfigMaps, gardener.Secrets, gardener.WorkloadIdentities}

// grant asks the write policy whether a client may name an object. If not, the command would grant it.
func (ev *Evaluator) grant(ctx context.Context, client gardener.Client, object graph.Vertex,
	byTemplate bool) (isGranted bool, command string, err error) {
	isGranted, err = ev.Garden.Reader(ev.Live).Settle(ctx, func(v *state.View) (isGranted bool) {
		isGranted, command = isolation.Grant(v, client, object, byTemplate)
		return isGranted
	})
	return isGranted, command, err
}

func (ev *Evaluator) mayName(ctx context.Context, client gardener.Client, object graph.Vertex) bool {
	isGranted, _, err := ev.grant(ctx, client, object, true)
	if err != nil {
		ev.caveat("Grant annotations of " + state.ResourceOf(object).Plural + " are left out, since they cannot be read.")
	}
	return isGranted
}

// gainsByNaming reports whether a refusal lasts only until the client names the object.
func (ev *Evaluator) gainsByNaming(ctx context.Context, result authorizer.Result, q Question) bool {
	isUse := isRead(q.Verb) && q.Subresource == "" || q.Verb == "create" && q.Subresource == "token"
	if q.Verb != "create" && ev.Hardening().ModeFor(hardening.ReadOnlyReferences, q.User) != hardening.Enforce {
		isUse = true // it may then change what it has named, too
	}
	return isUse && result.Reason == authorizer.NoPath && slices.Contains(nameable, result.Row.Resource) &&
		ev.hasAgents(result.Client) && ev.mayName(ctx, result.Client, result.Object)
}

// Grants gives the grant annotations of the objects that have one, or that every seed may name.
func (ev *Evaluator) Grants(ctx context.Context) map[graph.Vertex]state.Grants {
	for _, kind := range nameable {
		if kind.Readable || ev.isLive() {
			ev.existing(ctx, kind, "")
		}
	}
	return ev.inventory.granted
}

// grantedTo lists what a client may name.
func (ev *Evaluator) grantedTo(ctx context.Context, client gardener.Client) []graph.Vertex {
	view, candidates := ev.Garden.View(), slices.Collect(maps.Keys(ev.Grants(ctx)))
	for _, mention := range view.NamedFor(client) {
		candidates = append(candidates, mention.Object)
	}
	return slices.DeleteFunc(candidates, func(v graph.Vertex) bool {
		return !slices.Contains(nameable, state.ResourceOf(v)) || !ev.mayName(ctx, client, v)
	})
}

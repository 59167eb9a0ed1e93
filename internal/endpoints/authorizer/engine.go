package authorizer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/endpoints/isolation"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/pkg/graph"
)

var pathCheckDuration = telemetry.Metrics.NewHistogramVec(prometheus.HistogramOpts{
	Name:    telemetry.Prefix + "seed_authorizer_graph_path_check_duration_seconds",
	Help:    "Time taken to find whether a path leads from an object to a client.",
	Buckets: state.GraphBuckets,
}, []string{"fromKind", "toKind"})

// World is what decisions are made from.
type World struct {
	Garden *state.Garden
	Live   state.Live
	Now    time.Time
	// IgnoresQuarantine is for questions about what a client had.
	IgnoresQuarantine bool
}

// question is a request by a recognised client.
type question struct {
	World
	*authorization.Attributes
	authorizer *Authorizer
	client     gardener.Client
	row        *Row
	special    *Special
	object     graph.Vertex
}

// InQuarantine is what a client in quarantine is told.
const InQuarantine = "this client is in quarantine"

var errNotReady = errors.New("the garden's objects have not all been loaded yet")

// Decide answers a request. Hardening modes are for the caller to apply.
func (a *Authorizer) Decide(ctx context.Context, world World, request *authorization.Request) Result {
	client, isClient := a.Identify(request.User, request.Groups)
	if !isClient {
		return Result{Decision: noOpinion(NotAClient, "").Decision, Authorizer: a}
	}
	if !world.Garden.Ready() {
		return Result{Decision: failure(NotReady, errNotReady).Decision, Authorizer: a, Client: client}
	}
	if world.Garden.InQuarantine(request.User) && !world.IgnoresQuarantine {
		return Result{Decision: noOpinion(Quarantined, InQuarantine).Decision, Authorizer: a, Client: client}
	}
	if a.Serves == gardener.Shoots && IsSeedExtensionToo(world, client) {
		return decideForBoth(ctx, world, client, request.Attributes)
	}
	return a.ask(ctx, world, client, &request.Attributes)
}

// IsSeedExtensionToo reports whether a shoot's client also acts as an extension of the seed that the shoot is.
func IsSeedExtensionToo(world World, client gardener.Client) bool {
	second, has := client.AsSeedExtension()
	return has && world.Garden.ShootGraph.Exists(state.ClientVertex(second), world.Now)
}

func decideForBoth(ctx context.Context, world World, client gardener.Client,
	attributes authorization.Attributes) Result {
	unselected := attributes
	unselected.FieldSelector, unselected.LabelSelector = nil, nil
	second, _ := client.AsSeedExtension()
	asSeed := Seed.ask(ctx, world, second, &unselected)
	if asSeed.Outcome != authorization.NoOpinion && asSeed.Findings == nil {
		return asSeed
	}
	asShoot := Shoot.ask(ctx, world, client, &attributes)
	if asSeed.Findings == nil || asShoot.Outcome == authorization.Allowed && asShoot.Findings == nil {
		return asShoot
	}
	if asShoot.Findings != nil {
		asSeed.Otherwise = &asShoot
	}
	return asSeed
}

func (a *Authorizer) ask(ctx context.Context, world World, client gardener.Client,
	attributes *authorization.Attributes) Result {
	q := &question{World: world, Attributes: attributes, authorizer: a, client: client}
	given := q.answer(ctx)
	if given.Outcome == authorization.Allowed && q.yieldsCredentials() && q.restsOnStaleKinds(given.Reason) {
		given = failure(Stale, errStale)
	}
	return Result{Decision: given.Decision, Findings: given.findings, Authorizer: a, Client: client, Row: q.row,
		Special: q.special, Object: q.object}
}

func (q *question) answer(ctx context.Context) answer {
	resource := gardener.ByPlural(q.Group, q.Resource)
	for i := range q.authorizer.Rows {
		if row := &q.authorizer.Rows[i]; row.Resource == resource && row.Covers(q.client.Role) &&
			(row.Only == nil || row.Only.holds(q)) {
			q.row = row
			break
		}
	}
	if q.row == nil {
		return noOpinion(NoRule, "")
	}
	if resource == gardener.ConfigMaps &&
		(gardener.Key{Namespace: q.Namespace, Name: q.Name}) == gardener.SettingsConfigMap {
		return noOpinion(OwnSettings, "this ConfigMap holds the authorizers' own settings")
	}
	for i := range q.row.Specials {
		if given, decided := q.row.Specials[i].decide(ctx, q); decided {
			q.special = &q.row.Specials[i]
			return given
		}
	}
	return q.generalProcedure(ctx)
}

func (q *question) generalProcedure(ctx context.Context) answer {
	row := q.row
	switch {
	case row.Namespace != "" && q.Namespace != row.Namespace.For(q.client):
		return wrongNamespace(row.Namespace.For(q.client))
	case q.Subresource != "" && !slices.Contains(row.Subresources, q.Subresource):
		return noOpinion(WrongSubresource, "the subresource is not allowed")
	case slices.Contains(row.Always, q.Verb):
		return q.underPolicy(allow(AlwaysAllowed))
	case !slices.Contains(row.Path, q.Verb):
		return wrongVerb(verbs(row.Always, row.Path))
	}
	if slices.Contains(listing, q.Verb) && (q.Name == "" || row.Selector.isOnName()) {
		if given, decided := q.bySelector(ctx); decided {
			return given
		}
	}
	if q.Name == "" {
		return noOpinion(NameMissing, "only single objects are allowed, by name")
	}
	return q.byPath(ctx)
}

func (q *question) bySelector(ctx context.Context) (answer, bool) {
	selector := q.row.Selector
	switch supported, err := q.Live.SelectorsSupported(ctx); {
	case err != nil:
		return failure(ReadFailed, err), true
	case selector == nil:
		return answer{}, false // it has no name either
	case !supported:
		return allow(SelectorsUnsupported), true
	}
	met, pinned := selector.match(q)
	if pinned {
		return allow(SelectorMet), true
	}
	message := "list and watch need the selector " + selector.Text().For(q.client)
	if met {
		return allow(SelectorMet).unless(pinned, hardening.PinnedSelectors, message), true
	}
	return noOpinion(SelectorMissing, message), true
}

func (q *question) byPath(ctx context.Context) answer {
	q.object = state.Vertex(q.row.Resource, q.Namespace, q.Name)
	if q.row.Resource == gardener.Namespaces {
		q.object.Namespace = ""
	}
	if q.Verb == "delete" && !q.authorizer.Graph(q.Garden).Exists(q.object, q.Now) {
		return q.unreferencedDelete(ctx)
	}
	started := time.Now()
	reach := q.reach(q.object)
	pathCheckDuration.WithLabelValues(q.object.Kind, q.authorizer.Serves.Kind).Observe(time.Since(started).Seconds())
	return q.byReach(ctx, reach)
}

// byReach is apart from byPath so that its large frame is not on the stack during the search. Each request over
// HTTP/2 has a new stack, and growing that once more costs a twentieth of a decision.
func (q *question) byReach(ctx context.Context, reach graph.Reach) answer {
	if reach == graph.Unreachable {
		if q.reachesUnseen(ctx) {
			return q.underPolicy(allow(PathFoundLive))
		}
		return noOpinion(NoPath, q.unrelated())
	}
	given := allow(PathFound)
	if reach == graph.Guarded {
		given = q.distrustPath(given)
	}
	return q.underPolicy(createsOnlyTokens(q, given))
}

// underPolicy adds what the write policy can tell from the names alone. Under gardener-operator's registrations, many
// writes reach no webhook.
func (q *question) underPolicy(given answer) answer {
	// A create by path is for a token or an approval, and writes nothing.
	if slices.Contains(read, q.Verb) || q.Verb == "create" && (q.Subresource != "" || given.Reason != AlwaysAllowed) {
		return given
	}
	given.findings = append(given.findings, isolation.CheckName(q.Garden, q.Now, q.client, q.Verb, q.row.Resource,
		gardener.Key{Namespace: q.Namespace, Name: q.Name})...)
	return given
}

// unreferencedDelete answers for an object that has no vertex. Gardener allows that, so that a client can clean up
// after the object that referred to it has gone.
func (q *question) unreferencedDelete(ctx context.Context) answer {
	given := q.underPolicy(allow(UnreferencedDelete))
	if q.Garden.Complete() {
		return given
	}
	// An object of the missing kind might refer to it, so the policy holds in every mode.
	for _, finding := range given.findings {
		if harmless, _ := q.Garden.Reader(q.Live).Settle(ctx, func(v *state.View) bool {
			return finding.Recheck != nil && finding.Recheck(v) == ""
		}); !harmless {
			return noOpinion(KindMissing, q.unrelated())
		}
	}
	return allow(UnreferencedDelete)
}

// reachesUnseen reads the object live if the client may have heard of it before our watch did.
func (q *question) reachesUnseen(ctx context.Context) bool {
	users := q.Garden.UnseenUsers(ctx, q.Live, q.authorizer.Graph(q.Garden), q.object)
	return slices.ContainsFunc(users, func(user graph.Vertex) bool {
		return user == state.ClientVertex(q.client) || q.reach(user) == graph.Reachable
	})
}

// distrustPath adds a finding for a path that starts with a field which the client writes itself.
func (q *question) distrustPath(given answer) answer {
	for _, edge := range q.authorizer.Graph(q.Garden).Outgoing(q.object) {
		if edge.Guard != "" && q.reach(edge.To) != graph.Unreachable {
			return given.unless(false, hardening.Rule(edge.Guard),
				"only "+edge.Field+" of a "+edge.Owner.Kind+" leads to this object, and a client writes that field itself")
		}
	}
	return noOpinion(NoPath, q.unrelated()) // the graph has changed meanwhile
}

func (q *question) reach(from graph.Vertex) graph.Reach {
	return q.authorizer.Graph(q.Garden).Reaches(from, state.ClientVertex(q.client), q.Now)
}

// unrelated is one text for "absent" and "not yours", so that a client learns nothing about other tenants.
func (q *question) unrelated() string {
	return "no relationship found between " + q.authorizer.Name + " " + q.client.String() + " and this object"
}

func wrongNamespace(allowed string) answer {
	return noOpinion(WrongNamespace, "only the namespace "+allowed+" is allowed")
}

func wrongVerb(allowed []string) answer {
	return noOpinion(WrongVerb, "only these verbs are allowed: "+strings.Join(allowed, ", "))
}

func (q *question) isAboutBootstrapToken() bool {
	return gardener.IsBootstrapToken(gardener.Key{Namespace: q.Namespace, Name: q.Name})
}

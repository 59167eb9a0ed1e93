package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// mostSorts bounds how many sorts of request a cause lists, whatever a log holds. The rest is only counted.
const mostSorts = 500

const changed = "changed"

var (
	noRule = difference.Cause{Sort: difference.Unexplained, Name: "no-rule",
		Description: "The webhook allowed these, and we have no rule for them. After a swap they would be refused."}
	gardenChanged = difference.Cause{Sort: changed,
		Description: "Our answer depends on objects that may have changed since. A log cannot tell; shadow mode can."}
)

// Replay is what we would answer today to the requests in audit logs.
type Replay struct {
	Record
	*auditlog.Summary
	Caveats []string `json:"caveats"`
	// Replayed counts the clients' requests that a webhook decided, and Undecided those that no authorizer did.
	Replayed  int `json:"replayed"`
	Undecided int `json:"undecided"`
	// MayHaveChanged are the differences that depend on the garden's objects. They are not among Groups.
	MayHaveChanged []*CauseGroup `json:"mayHaveChanged"`
	// JudgedRules are the hardening rules that a logged request put to the test, and UntouchedRules those that none did.
	// UnjudgedRules need the written objects, which a log lacks.
	JudgedRules    []hardening.Rule `json:"judgedRules"`
	UntouchedRules []hardening.Rule `json:"untouchedRules"`
	UnjudgedRules  []hardening.Rule `json:"unjudgedRules"`

	// lostDecisions counts the requests that succeeded, so that an authorizer must have decided, yet have no decision.
	lostDecisions int
}

type requestSort struct {
	cause difference.Cause
	permission
	allowed bool
	reason  string
}

// Requests counts the requests that differ only in their client and object, and gives the first of them.
type Requests struct {
	Count int `json:"count"`
	Difference
	Path string `json:"path"`
	Line int    `json:"line"`
}

type replayer struct {
	*Replay
	set     *endpoints.Set
	bySort  map[requestSort]*Requests
	touched map[hardening.Rule]bool
	// gone caches isGone, since a log repeats names.
	gone map[graph.Vertex]bool
}

func replay(ctx context.Context, garden *origin.Origin, set *endpoints.Set, o options) (_ *Replay, err error) {
	r := &replayer{&Replay{Record: newRecord(ctx, garden, set, o)}, set,
		map[requestSort]*Requests{}, map[hardening.Rule]bool{}, map[graph.Vertex]bool{}}
	reader := auditlog.Reader{Stdin: garden.Stdin, Whose: "the clients",
		Wanted: func(user string, groups []string) bool { return r.authorizerOf(user, groups) != nil },
		Each:   func(e *auditlog.Event) error { return r.add(ctx, e) }}
	if r.Summary, err = reader.Read(o.auditLogs); err != nil {
		return nil, err
	}
	r.Caveats = r.Summary.Caveats
	if r.lostDecisions > 0 {
		r.Caveats = slices.Insert(r.Caveats, 0, fmt.Sprintf("The annotation %s is missing from %s. If a shipper "+
			"replaced its dots, restore them with: %s", auditlog.DecisionKey,
			words.Counted(r.lostDecisions, "successful request"), auditlog.RestoreKeysCommand))
	}
	if r.Replayed == 0 {
		return nil, errors.New("the log holds no request that a webhook decided. " + cmp.Or(append(r.Caveats,
			"RBAC allowed them, or no authorizer was asked.")...))
	}
	r.finish()
	return r.Replay, nil
}

// authorizerOf gives the first authorizer that knows the user. It gives nil for a client that the flags leave out.
func (r *replayer) authorizerOf(user string, groups []string) *authorizer.Authorizer {
	for _, endpoint := range endpoints.Authorizations {
		client, isClient := endpoint.Authorizer.Identify(user, groups)
		if only := r.options.only; isClient && only != nil {
			wanted, _ := endpoint.Authorizer.Identify(only.User, only.Groups)
			isClient = client == wanted || wanted.Role == gardener.Gardenlet && client.Key == wanted.Key
		}
		if isClient {
			return endpoint.Authorizer
		}
	}
	return nil
}

func (r *replayer) add(ctx context.Context, e *auditlog.Event) error {
	r.options.meter.Show("Reading %s: line %d", e.Path, e.Line)
	switch {
	case e.Repeat:
		return nil
	case e.Decision == "":
		if r.Undecided++; e.Succeeded() {
			r.lostDecisions++
		}
		return nil
	case e.Authorized() && auditlog.ByRBAC(e.Reason):
		r.ByRBAC++
		return nil
	}
	r.Replayed++
	// The authorizer itself is asked, since it gives every rule's finding whatever the modes are.
	world := authorizer.World{Garden: r.set.Garden, Live: withoutObjects{r.set.Live}, Now: e.Time}
	ours := r.authorizerOf(e.User, e.Groups).Decide(ctx, world, &e.Request)
	if ours.Outcome == authorization.Failed {
		return errors.New("cannot decide: " + ours.Message)
	}
	for _, rule := range rulesTouchedBy(e, ours) {
		r.touched[rule] = true
	}
	causes := r.causesOf(ctx, e, ours)
	if len(causes) == 0 {
		r.Agreed++
	}
	for _, cause := range causes {
		r.count(cause, e, ours)
	}
	return nil
}

// rulesTouchedBy names the rules that had a request to judge. A rule that is missing here never counts as tried.
func rulesTouchedBy(e *auditlog.Event, ours authorizer.Result) (rules []hardening.Rule) {
	for _, finding := range ours.Findings {
		rules = append(rules, finding.Rule)
	}
	isSecret, role := e.Resource == gardener.Secrets.Plural && ours.Reason == authorizer.PathFound, ours.Client.Role
	for rule, applies := range map[hardening.Rule]bool{
		hardening.PinnedSelectors:    ours.Reason == authorizer.SelectorMet,
		hardening.GeneratedSecret:    isSecret && e.Verb == "get",
		hardening.AccountSecrets:     isSecret && e.Verb == "get",
		hardening.ReadOnlyReferences: isSecret && !auditlog.IsRead(e.Verb),
		hardening.RelatedDeletes:     e.Verb == "delete",
		hardening.IdentityTokens:     e.Resource == gardener.WorkloadIdentities.Plural && e.Verb == "create",
		hardening.GardenadmScope:     role == gardener.Gardenadm && !auditlog.IsRead(e.Verb),
		hardening.ExtensionLeases: role == gardener.Extension && ours.Authorizer == authorizer.Shoot &&
			e.Resource == gardener.Leases.Plural && strings.HasPrefix(e.Verb, "delete"),
	} {
		if applies && ours.Outcome == authorization.Allowed {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (r *replayer) causesOf(ctx context.Context, e *auditlog.Event,
	ours authorizer.Result) (causes []difference.Cause) {
	allowed, byTable := ours.Outcome == authorization.Allowed, difference.ByTable(ours.Reason)
	switch {
	case !allowed && !e.Authorized():
		return nil
	case !allowed && byTable:
		return []difference.Cause{noRule}
	case !e.Authorized() && len(ours.Findings) > 0:
		return nil // the garden enforces the rule already
	case !e.Authorized() && (byTable || e.Subresource == "metadata"), ours.Reason == authorizer.OwnSettings:
		return []difference.Cause{difference.OfAuthorization(r.set, &e.Request, ours, false)}
	case !allowed || !e.Authorized():
		return []difference.Cause{gardenChanged}
	}
	for _, finding := range ours.Findings {
		switch {
		case finding.Rule == hardening.RelatedDeletes && e.Code == http.StatusNotFound:
		case finding.Rule == hardening.RelatedDeletes && r.isGone(ctx, e):
			causes = append(causes, difference.Cause{Sort: changed, Name: string(finding.Rule),
				Description: "These objects are gone. The rule would have refused those that nothing referred to then."})
		default:
			causes = append(causes, difference.OfRule(string(finding.Rule)))
		}
	}
	return causes
}

// isGone reports whether the request's object no longer exists, or cannot be read.
func (r *replayer) isGone(ctx context.Context, e *auditlog.Event) bool {
	resource := gardener.ByPlural(e.Group, e.Resource)
	object := state.Vertex(resource, e.Namespace, e.Name)
	if _, isKnown := r.gone[object]; !isKnown {
		_, err := query.NewEvaluator(r.set).Live.Get(ctx, resource, state.KeyOf(object), state.MetadataOnly)
		r.gone[object] = err != nil
	}
	return r.gone[object]
}

// withoutObjects spares the garden a read for each line of a log: what it holds now does not tell what it held then.
type withoutObjects struct{ state.Live }

func (withoutObjects) Get(context.Context, *gardener.Resource, gardener.Key, state.Extent) ([]byte, error) {
	return nil, state.ErrNotFound
}

func (r *replayer) count(cause difference.Cause, e *auditlog.Event, ours authorizer.Result) {
	p := permission{ours.Authorizer, ours.Client.Role, e.Verb,
		schema.GroupResource{Group: e.Group, Resource: e.Resource}, e.Subresource}
	groups := &r.Groups
	if cause.Sort == changed {
		groups = &r.MayHaveChanged
	}
	group, sort := count(groups, cause), requestSort{cause, p, e.Authorized(), ours.Reason}
	if r.bySort[sort] == nil && len(group.Requests) < mostSorts {
		action := query.Action{Verb: e.Verb, Group: e.Group, Resource: e.Resource, Subresource: e.Subresource,
			Namespace: e.Namespace, Name: e.Name}
		action.LabelSelector, action.FieldSelector = e.Selectors()
		r.bySort[sort] = &Requests{Path: e.Path, Line: e.Line, Difference: Difference{
			query.Question{Identity: query.Identity{User: e.User, Groups: e.Groups}, Action: action},
			Answer{Allowed: e.Authorized(), Reason: telemetry.Clip(e.Reason, 1<<10)},
			Answer{Allowed: ours.Outcome == authorization.Allowed && cause.Sort != difference.Hardening, Reason: ours.Reason},
		}}
		group.Requests = append(group.Requests, r.bySort[sort])
	}
	if requests := r.bySort[sort]; requests != nil {
		requests.Count++
	}
}

func (r *replayer) finish() {
	for _, group := range slices.Concat(r.Groups, r.MayHaveChanged) {
		slices.SortStableFunc(group.Requests, func(a, b *Requests) int { return b.Count - a.Count })
	}
	for _, rule := range hardening.Rules {
		switch {
		case !rule.InAuthorizers:
			r.UnjudgedRules = append(r.UnjudgedRules, rule.Name)
		case r.touched[rule.Name]:
			r.JudgedRules = append(r.JudgedRules, rule.Name)
		default:
			r.UntouchedRules = append(r.UntouchedRules, rule.Name)
		}
	}
}

package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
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
	Logs []Log `json:"logs"`
	// Replayed counts the clients' requests that a webhook decided; ByRBAC and Undecided count their others.
	Replayed  int `json:"replayed"`
	ByRBAC    int `json:"byRBAC"`
	Undecided int `json:"undecided"`
	// Agreed counts those with the same answer, to which no hardening rule objects.
	Agreed int `json:"agreed"`
	// Groups are the differences that hold whatever has changed, and MayHaveChanged the others.
	Groups         []*RequestGroup `json:"groups"`
	MayHaveChanged []*RequestGroup `json:"mayHaveChanged"`
	// JudgedRules are the hardening rules that a log can try. UnjudgedRules need the objects, which it lacks.
	JudgedRules   []hardening.Rule `json:"judgedRules"`
	UnjudgedRules []hardening.Rule `json:"unjudgedRules"`

	options options
}

// Log is what one file held.
type Log struct {
	Path string `json:"path"`
	auditlog.Summary
}

// RequestGroup is the requests that have one cause.
type RequestGroup struct {
	difference.Cause
	Count    int         `json:"count"`
	Requests []*Requests `json:"requests"`
	bySort   map[requestSort]*Requests
}

type requestSort struct {
	permission
	allowed bool
	reason  string
}

// Requests counts those of a sort, and gives the first.
type Requests struct {
	Count int `json:"count"`
	Difference
	Path string `json:"path"`
	Line int    `json:"line"`
}

type replayer struct {
	*Replay
	set    *endpoints.Set
	only   *query.Identity
	path   string
	groups map[difference.Cause]*RequestGroup
}

func replay(ctx context.Context, garden *origin.Origin, o options) (*Replay, error) {
	only, err := garden.Asker.Identity()
	if err != nil {
		return nil, err
	}
	set, err := garden.Open(ctx, o.auditLogs...)
	if err != nil {
		return nil, err
	}
	r := &replayer{&Replay{Record: newRecord(ctx, garden, set), options: o}, set, only, "",
		map[difference.Cause]*RequestGroup{}}
	meter := term.NewProgress(garden.Stderr)
	defer meter.Clear()
	for _, r.path = range o.auditLogs {
		summary, err := auditlog.ReadFile(r.path, garden.Stdin, func(e *auditlog.Event) error {
			meter.Show("Reading %s: line %d", r.path, e.Line)
			return r.add(ctx, e)
		})
		if err != nil {
			return nil, err
		}
		r.Logs = append(r.Logs, Log{r.path, summary})
	}
	if r.Replayed == 0 {
		if i := slices.IndexFunc(r.Logs, func(log Log) bool { return log.BadLines > 0 }); i >= 0 {
			return nil, fmt.Errorf("no request of a client could be read; %s, %s", r.Logs[i].Path, r.Logs[i].FirstBadLines[0])
		}
		return nil, errors.New("the log holds no request of a client that a webhook decided; the audit policy must log " +
			"the group " + gardener.SeedsGroup + " at the level Metadata or above")
	}
	r.finish()
	return r.Replay, nil
}

// clientOf gives the first authorizer that knows the user, unless another Seed's or Shoot's clients are asked for.
func (r *replayer) clientOf(e *auditlog.Event) (*authorizer.Authorizer, gardener.Client) {
	for _, endpoint := range endpoints.Authorizations {
		client, isClient := endpoint.Authorizer.Identify(e.User, e.Groups)
		if isClient && r.only != nil {
			wanted, _ := endpoint.Authorizer.Identify(r.only.User, r.only.Groups)
			isClient = client == wanted || wanted.Role == gardener.Gardenlet && client.Key == wanted.Key
		}
		if isClient {
			return endpoint.Authorizer, client
		}
	}
	return nil, gardener.Client{}
}

func (r *replayer) add(ctx context.Context, e *auditlog.Event) error {
	a, client := r.clientOf(e)
	switch {
	case a == nil:
		return nil
	case e.Decision == "":
		r.Undecided++
		return nil
	case e.Authorized() && auditlog.ByRBAC(e.Reason):
		r.ByRBAC++
		return nil
	}
	r.Replayed++
	// The authorizer itself is asked, since it gives every rule's finding whatever the modes are.
	world := authorizer.World{Garden: r.set.Garden, Live: withoutObjects{r.set.Live}, Now: e.Time}
	ours := a.Decide(ctx, world, &e.Request)
	if ours.Outcome == authorization.Failed {
		return errors.New("cannot decide: " + ours.Message)
	}
	causes := r.causesOf(ctx, e, ours)
	if len(causes) == 0 {
		r.Agreed++
	}
	for _, cause := range causes {
		r.count(cause, e, permission{a, client.Role, e.Verb, schema.GroupResource{Group: e.Group, Resource: e.Resource},
			e.Subresource}, ours)
	}
	return nil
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

// isGone also holds if that cannot be told.
func (r *replayer) isGone(ctx context.Context, e *auditlog.Event) bool {
	_, err := query.NewEvaluator(r.set).Live.Get(ctx, gardener.ByPlural(e.Group, e.Resource),
		gardener.Key{Namespace: e.Namespace, Name: e.Name}, state.MetadataOnly)
	return err != nil
}

// withoutObjects spares the garden a read for each line of a log: what it holds now does not tell what it held then.
type withoutObjects struct{ state.Live }

func (withoutObjects) Get(context.Context, *gardener.Resource, gardener.Key, state.Extent) ([]byte, error) {
	return nil, state.ErrNotFound
}

func (r *replayer) count(cause difference.Cause, e *auditlog.Event, p permission, ours authorizer.Result) {
	if r.groups[cause] == nil {
		r.groups[cause] = &RequestGroup{Cause: cause, bySort: map[requestSort]*Requests{}}
	}
	group, sort := r.groups[cause], requestSort{p, e.Authorized(), ours.Reason}
	if group.Count++; group.bySort[sort] == nil && len(group.bySort) < mostSorts {
		action := query.Action{Verb: e.Verb, Group: e.Group, Resource: e.Resource, Subresource: e.Subresource,
			Namespace: e.Namespace, Name: e.Name}
		if e.LabelSelector != nil {
			action.LabelSelector = e.LabelSelector.RawSelector
		}
		if e.FieldSelector != nil {
			action.FieldSelector = e.FieldSelector.RawSelector
		}
		group.bySort[sort] = &Requests{Path: r.path, Line: e.Line, Difference: Difference{
			query.Question{Identity: query.Identity{User: e.User, Groups: e.Groups}, Action: action},
			Answer{Allowed: e.Authorized(), Reason: telemetry.Clip(e.Reason, 1<<10)},
			Answer{Allowed: ours.Outcome == authorization.Allowed && cause.Sort != difference.Hardening, Reason: ours.Reason},
		}}
	}
	if requests := group.bySort[sort]; requests != nil {
		requests.Count++
	}
}

func (r *replayer) finish() {
	r.Groups, r.MayHaveChanged = []*RequestGroup{}, []*RequestGroup{}
	for _, cause := range slices.SortedFunc(maps.Keys(r.groups), difference.Compare) {
		group := r.groups[cause]
		group.Requests = slices.SortedFunc(maps.Values(group.bySort), func(a, b *Requests) int {
			return cmp.Or(b.Count-a.Count, strings.Compare(a.Path, b.Path), a.Line-b.Line)
		})
		if cause.Sort == changed {
			r.MayHaveChanged = append(r.MayHaveChanged, group)
		} else {
			r.Groups = append(r.Groups, group)
		}
	}
	for _, rule := range hardening.Rules {
		if rule.InAuthorizers {
			r.JudgedRules = append(r.JudgedRules, rule.Name)
		} else {
			r.UnjudgedRules = append(r.UnjudgedRules, rule.Name)
		}
	}
}

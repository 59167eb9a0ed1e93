package query

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// AuditLog is what audit logs show of a client and its child seeds.
type AuditLog struct {
	*auditlog.Summary
	// Refused counts the client's requests that were forbidden, and DryRuns those that asked for nothing to be stored.
	Refused int `json:"refused"`
	DryRuns int `json:"dryRuns"`
	// Writes has every object that it wrote. Events are one entry.
	Writes []Write `json:"writes"`

	uses map[target]*Use
	// creates holds a create that lacks the object's name. It holds nil once an event of that request has the name.
	creates map[uint64]*auditlog.Event
	// maybeDeleted are the objects of deletes that only look like dry runs.
	maybeDeleted sets.Set[string]
	// byCredential sums up the uses of each credential. One without a name is a list of a namespace, or of all.
	byCredential map[graph.Vertex]*Use
}

// target is what a request was for. A list has no name, and perhaps no namespace.
type target struct {
	group, resource, subresource, namespace, name, labelSelector string
	isUnnamedCreate                                              bool
}

// dryRun stands for the verb of a dry run, which writes nothing but returns the object.
const dryRun = "dry run"

// Use sums up the requests for one object that were carried out.
type Use struct {
	Verbs []string  `json:"verbs"`
	Wrote bool      `json:"wrote"`
	Last  time.Time `json:"last"`
	// Findings are the hardening rules in audit mode that objected to a write.
	Findings []hardening.Rule `json:"findings,omitempty"`
}

type Write struct {
	Group       string `json:"group"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	gardener.Key
	Use
}

// with gives the sum of two uses, of which either may be nil.
func (u *Use) with(other *Use) *Use {
	if u == nil || other == nil {
		return cmp.Or(u, other)
	}
	sum := &Use{union(u.Verbs, other.Verbs), u.Wrote || other.Wrote, u.Last, union(u.Findings, other.Findings)}
	if other.Last.After(u.Last) {
		sum.Last = other.Last
	}
	return sum
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// ReadAuditLogs reads files and folders, of which - is stdin. It gives nil for none.
func (ev *Evaluator) ReadAuditLogs(r *Reach, paths []string, stdin io.Reader) (_ *AuditLog, err error) {
	if len(paths) == 0 {
		ev.caveat("This is the garden as it is now. What the client could read earlier, only an audit log shows.")
		return nil, nil
	}
	a := &AuditLog{uses: map[target]*Use{}, creates: map[uint64]*auditlog.Event{},
		maybeDeleted: sets.Set[string]{}, byCredential: map[graph.Vertex]*Use{}}
	clients, bootstrappers := r.compromised(), []string{}
	for _, client := range clients {
		bootstrappers = append(bootstrappers, gardener.TokenUser(client.TokenName()),
			gardener.ServiceAccountPrefix+client.GardenletKey().Namespace+":"+gardener.BootstrapAccountPrefix+client.Name)
	}
	reader := auditlog.Reader{Stdin: stdin, Whose: "this client", Each: a.add, Wanted: func(user string, _ []string) bool {
		return slices.Contains(bootstrappers, user) ||
			slices.ContainsFunc(clients, func(client gardener.Client) bool { return client.HasUser(user) })
	}}
	if a.Summary, err = reader.Read(paths); err != nil {
		return nil, err
	}
	ev.caveat(a.Caveats...)
	ev.caveat("A credential that is not in the audit log may have been read before it starts, or in the seed itself.")
	if len(a.maybeDeleted) > 0 {
		ev.caveat("A delete's body, which the log lacks, overrides a dry run in its URL. Check that these still exist: " +
			strings.Join(sets.List(a.maybeDeleted), ", "))
	}
	ev.caveat(a.addUnnamedCreates())
	for t, use := range a.uses {
		if use.Wrote {
			write := Write{t.group, t.resource, t.subresource, gardener.Key{Namespace: t.namespace, Name: t.name}, *use}
			write.Verbs = slices.DeleteFunc(slices.Clone(use.Verbs), isRead)
			a.Writes = append(a.Writes, write)
		}
	}
	slices.SortFunc(a.Writes, func(a, b Write) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.String(), b.String()), a.Last.Compare(b.Last))
	})
	return a, nil
}

// add looks at a request's further events too, so that a reused auditID hides nothing.
func (a *AuditLog) add(e *auditlog.Event) error {
	if !e.Repeat && e.Code == http.StatusForbidden {
		a.Refused++
	} else if !e.Repeat && e.DryRun {
		a.DryRuns++
	}
	// A request that timed out, or that the log has no answer to, may have been carried out.
	mayHaveRun := e.Code == 0 && e.Decision != "forbid" || e.Code >= http.StatusInternalServerError && e.Authorized()
	switch isCreate := e.Verb == "create" && e.Subresource == ""; {
	case !e.Succeeded() && !mayHaveRun, isCreate && (e.DryRun || strings.HasSuffix(e.Resource, "reviews")):
	case !isCreate || e.Resource == gardener.Events.Plural:
		a.addUse(e)
	case e.ObjectName != "":
		a.creates[e.ID] = nil
		a.addUse(e)
	default:
		if _, isKnown := a.creates[e.ID]; !isKnown {
			a.creates[e.ID] = e
		}
	}
	return nil
}

func (a *AuditLog) addUse(e *auditlog.Event) {
	t := target{e.Group, e.Resource, e.Subresource, e.Namespace, e.ObjectName, "",
		e.Verb == "create" && e.ObjectName == ""}
	if e.Resource == gardener.Events.Plural {
		t = target{group: e.Group, resource: e.Resource} // or memory would grow with the log
	} else if e.LabelSelector != nil && t.name == "" {
		t.labelSelector = e.LabelSelector.RawSelector
	}
	verb := e.Verb
	if e.DryRun {
		verb = dryRun
	}
	if e.MaybeReal {
		a.maybeDeleted.Insert(e.Resource + " " + gardener.Key{Namespace: e.Namespace, Name: e.Name}.String())
	}
	a.uses[t] = a.uses[t].with(&Use{[]string{verb}, !isRead(verb), e.Time, union(e.Findings, nil)})
}

func isRead(verb string) bool { return verb == dryRun || auditlog.IsRead(verb) }

// addUnnamedCreates adds the creates that no event named, and gives a caveat that says why that can be.
func (a *AuditLog) addUnnamedCreates() string {
	count, ofGardener := 0, ""
	for _, e := range a.creates {
		if e == nil {
			continue
		}
		a.addUse(e)
		if count++; e.IsForGardener() {
			ofGardener = "For Gardener's kinds only gardener-apiserver's log has it, not kube-apiserver's. "
		}
	}
	if count == 0 {
		return ""
	}
	return "The name is missing for " + words.Counted(count, "created object") + ". " + ofGardener +
		"A name made by generateName is logged only at the level RequestResponse."
}

// credentialKind is nil unless the target yields credentials.
func (t target) credentialKind() *gardener.Resource {
	kind := gardener.ByPlural(t.group, t.resource)
	if kind == nil || credentialVerbs[kind.Kind] == "" || kind == gardener.WorkloadIdentities && t.subresource == "" {
		return nil
	}
	return kind
}

// obtained lists the credentials that the client named, and those that its lists would return now.
func (ev *Evaluator) obtained(ctx context.Context, a *AuditLog) (found []graph.Vertex) {
	if a == nil {
		return nil
	}
	for t, use := range a.uses {
		kind := t.credentialKind()
		if kind == nil || t.isUnnamedCreate {
			continue
		}
		v := state.Vertex(kind, t.namespace, t.name)
		if a.byCredential[v] = a.byCredential[v].with(use); t.name != "" {
			found = append(found, v)
			continue
		}
		listed, err := ev.List(ctx, kind, state.Query{Namespace: t.namespace, LabelSelector: t.labelSelector})
		if found = append(found, listed...); err != nil {
			ev.caveat("The client listed " + kind.Plural + " that are not all named here: " + err.Error())
		}
	}
	return found
}

// useOf adds the uses of a credential to a sum. A list counts for its whole namespace, since labels can change.
func (a *AuditLog) useOf(v graph.Vertex, sum *Use) *Use {
	if a == nil {
		return nil
	}
	return sum.with(a.byCredential[v]).with(a.byCredential[graph.Vertex{Kind: v.Kind, Namespace: v.Namespace}]).
		with(a.byCredential[graph.Vertex{Kind: v.Kind}])
}

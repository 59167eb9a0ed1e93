package query

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// Audit is what kube-apiserver's audit logs show of a client and its child seeds.
type Audit struct {
	Logs []auditlog.Summary `json:"logs"`
	// Requests counts those of the client, and Refused the ones among them that were forbidden.
	Requests int `json:"requests"`
	Refused  int `json:"refused"`
	// Writes has every object that it wrote. Events are one entry.
	Writes []Write `json:"writes"`

	uses map[target]*Use
	// byCredential sums up the uses of each credential. One without a name is a list of a namespace, or of all.
	byCredential map[graph.Vertex]*Use
}

// target is what a request was for. A list has no name, and perhaps no namespace.
type target struct{ group, resource, subresource, namespace, name, labelSelector string }

// Use sums up the requests for one object that were carried out.
type Use struct {
	Verbs []string  `json:"verbs"`
	Wrote bool      `json:"wrote"`
	Last  time.Time `json:"last"`
}

// Write is an object that was written.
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
	sum := &Use{slices.Concat(u.Verbs, other.Verbs), u.Wrote || other.Wrote, u.Last}
	slices.Sort(sum.Verbs)
	if sum.Verbs = slices.Compact(sum.Verbs); other.Last.After(u.Last) {
		sum.Last = other.Last
	}
	return sum
}

// ReadAudit reads logs, of which - is stdin. It gives nil for none.
func (ev *Evaluator) ReadAudit(r *Reach, paths []string, stdin io.Reader) (*Audit, error) {
	if len(paths) == 0 {
		ev.caveat("This is the garden as it is now. What the client could read earlier, only an audit log shows.")
		return nil, nil
	}
	a := &Audit{Writes: []Write{}, uses: map[target]*Use{}, byCredential: map[graph.Vertex]*Use{}}
	clients, sawSecretRead := r.compromised(), false
	for _, path := range paths {
		log, err := auditlog.ReadFile(path, stdin, func(e *auditlog.Event) error {
			sawSecretRead = sawSecretRead || e.Verb == "get" && e.Resource == gardener.Secrets.Plural
			if ev.actsFor(clients, Identity{e.User, e.Groups}) {
				a.add(e)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if a.Logs = append(a.Logs, log); log.BadLines > 0 {
			ev.caveat(fmt.Sprintf("%s of %s could not be read; the first is %s.", words.Counted(log.BadLines, "line"), path,
				log.FirstBadLines[0]))
		}
	}
	ev.caveat("A credential that is not in the audit log may have been read before it starts, or in the seed itself.")
	if a.Requests == 0 {
		ev.caveat("The audit log holds no request of this client. Does the audit policy leave it out?")
	} else if !sawSecretRead {
		ev.caveat("The audit log holds no get of a Secret by anyone. Does the audit policy leave reads out?")
	}
	for t, use := range a.uses {
		if use.Wrote {
			key := gardener.Key{Namespace: t.namespace, Name: t.name}
			writes := Use{slices.DeleteFunc(slices.Clone(use.Verbs), isRead), true, use.Last}
			a.Writes = append(a.Writes, Write{t.group, t.resource, t.subresource, key, writes})
		}
	}
	slices.SortFunc(a.Writes, func(a, b Write) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.String(), b.String()))
	})
	return a, nil
}

// actsFor reports whether a user is one of the logins that the first step of a plan cuts.
func (ev *Evaluator) actsFor(clients []graph.Vertex, who Identity) bool {
	for _, role := range ev.rolesOf(who) {
		if slices.Contains(clients, role.target()) {
			return true
		}
	}
	return slices.ContainsFunc(clients, func(client graph.Vertex) bool {
		token, account := bootstrapCredentials(client)
		return who.User == "system:bootstrap:"+strings.TrimPrefix(token.Name, gardener.BootstrapTokenPrefix) ||
			who.User == gardener.ServiceAccountPrefix+account.Namespace+":"+account.Name ||
			client.Kind == gardener.Seeds.Kind &&
				strings.HasPrefix(who.User, gardener.ServiceAccountPrefix+gardener.SeedNamespacePrefix+client.Name+":")
	})
}

func (a *Audit) add(e *auditlog.Event) {
	if a.Requests++; e.Code == http.StatusForbidden {
		a.Refused++
	}
	// A request that timed out, or that the log has no answer to, may have been carried out.
	if !e.Succeeded() && (!e.Authorized() || e.Code > 0 && e.Code < http.StatusInternalServerError) {
		return
	}
	t := target{e.Group, e.Resource, e.Subresource, e.Namespace, e.ObjectName, ""}
	if e.Resource == gardener.Events.Plural {
		t.namespace, t.name = "", "" // or memory would grow with the log
	} else if e.LabelSelector != nil && t.name == "" {
		t.labelSelector = e.LabelSelector.RawSelector
	}
	a.uses[t] = a.uses[t].with(&Use{[]string{e.Verb}, !isRead(e.Verb), e.Time})
}

func isRead(verb string) bool { return verb == "get" || slices.Contains(listing, verb) }

// credentialKind is nil unless the target yields credentials.
func (t target) credentialKind() *gardener.Resource {
	kind := gardener.ByPlural(t.group, t.resource)
	if kind == nil || credentialVerbs[kind.Kind] == "" || kind == gardener.WorkloadIdentities && t.subresource == "" {
		return nil
	}
	return kind
}

// obtained lists the credentials that the client named, and those that its lists would return now.
func (ev *Evaluator) obtained(ctx context.Context, a *Audit) (found []graph.Vertex) {
	if a == nil {
		return nil
	}
	for t, use := range a.uses {
		kind := t.credentialKind()
		if kind == nil || t.name == "" && slices.Equal(use.Verbs, []string{"create"}) {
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
func (a *Audit) useOf(v graph.Vertex, sum *Use) *Use {
	if a == nil {
		return nil
	}
	return sum.with(a.byCredential[v]).with(a.byCredential[graph.Vertex{Kind: v.Kind, Namespace: v.Namespace}]).
		with(a.byCredential[graph.Vertex{Kind: v.Kind}])
}

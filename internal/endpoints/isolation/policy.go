package isolation

import (
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/judge"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Check is one condition of a row.
type Check struct {
	// Says words it for the manual.
	Says  string
	needs knowledge
	run   func(*write)
}

// knowledge is how much is known of a write. An authorizer sees no object, and no name of a new one.
type knowledge int

const (
	theUser knowledge = iota
	theName
	theObjects
)

// Names picks objects by their namespace and name.
type Names struct {
	Says  string
	holds func(gardener.Key) bool
}

var (
	bootstrapTokens = &Names{"bootstrap tokens", gardener.IsBootstrapToken}
	issuerSecrets   = &Names{"issuer Secrets", func(key gardener.Key) bool {
		return key.Namespace == gardener.IssuerNamespace
	}}
	generatedSecrets  = prefixed(gardener.GeneratedSecretPrefix)
	bootstrapAccounts = prefixed(gardener.BootstrapAccountPrefix)
)

func prefixed(prefix string) *Names {
	return &Names{"`" + prefix + "*`", func(key gardener.Key) bool { return strings.HasPrefix(key.Name, prefix) }}
}

// CheckRequest gives the findings on an admission request. Only clients and bootstrappers have any.
func CheckRequest(garden *state.View, now time.Time, request *admission.Request) []*judge.Finding {
	client, isClient := gardener.AnyClient(request.User, request.Groups)
	resource := gardener.ByPlural(request.Resource.Group, request.Resource.Resource)
	if !isClient && (resource != Bootstrappers.Resource || !gardener.IsBootstrapper(request.User)) {
		return nil
	}
	if !slices.Contains(Resources, resource) || request.Operation == admissionv1.Connect {
		return nil
	}
	w := &write{garden: garden, now: now, user: request.User, client: client, operation: request.Operation,
		subresource: request.SubResource, known: theName,
		subject: subject{resource: resource, key: gardener.Key{Namespace: request.Namespace, Name: request.Name}}}
	err := w.decode(request)
	w.check()
	if err != nil {
		w.object(hardening.OwnObjects, err.Error())
	}
	return w.findings
}

// Operations gives what admission calls a verb.
var Operations = map[string]admissionv1.Operation{
	"create": admissionv1.Create, "update": admissionv1.Update, "patch": admissionv1.Update, "delete": admissionv1.Delete,
}

// CheckName gives the findings that an authorizer can have, which knows only a request's verb and names.
func CheckName(garden *state.Garden, now time.Time, client gardener.Client, verb string, resource *gardener.Resource,
	key gardener.Key) []*judge.Finding {
	operation := Operations[verb]
	if operation == "" || !slices.Contains(Resources, resource) {
		return nil
	}
	w := &write{garden: new(garden.View()), now: now, client: client, operation: operation, known: theName,
		isAuthorization: true, subject: subject{resource: resource, key: key}}
	if operation == admissionv1.Create {
		w.known = theUser
	}
	w.check()
	return w.findings
}

// Resources are those that the policy judges.
var Resources = func() (resources []*gardener.Resource) {
	for _, row := range Table {
		resources = append(resources, row.Resource)
	}
	return slices.Compact(resources)
}()

func (w *write) check() {
	rows, unlisted, everywhere := Table, hardening.OwnObjects, Everywhere
	if w.client.Kind == nil {
		rows, unlisted, everywhere = []Row{Bootstrappers}, hardening.BootstrapIdentity, nil
	} else if w.client.Role == gardener.Gardenadm {
		rows, unlisted, everywhere = GardenadmTable, hardening.GardenadmScope, nil
	}
	w.row = w.rowIn(rows)
	switch {
	case w.operation == admissionv1.Delete:
		w.isUnreferenced = !w.garden.GraphOf(w.client).Exists(w.vertex(), w.now)
		everywhere = nil
	case w.operation == admissionv1.Create && w.subresource != "":
		if w.row == nil && w.client.Role != gardener.Gardenadm {
			return // a token or a kubeconfig is a read, which an authorizer or RBAC has allowed
		}
		everywhere = nil
	}
	checks := w.row.Checks(w.operation)
	if checks == nil {
		if w.resource.HoldsData() && unlisted == hardening.OwnObjects {
			unlisted = hardening.ReadOnlyReferences
		}
		w.object(unlisted, "a client may not "+strings.ToLower(string(w.operation))+" "+w.resource.Plural)
	}
	for _, list := range [...][]Check{checks, everywhere} {
		for _, check := range list {
			if check.needs <= w.known {
				check.run(w)
			}
		}
	}
}

func (w *write) rowIn(rows []Row) *Row {
	for i := range rows {
		row := &rows[i]
		if row.Resource == w.resource && (row.Named == nil || row.Named.holds(w.key)) &&
			(w.operation != admissionv1.Create || row.Subresource == w.subresource) {
			return row
		}
	}
	return nil
}

// Checks gives those for an operation. The row may be nil.
func (r *Row) Checks(operation admissionv1.Operation) []Check {
	switch {
	case r == nil:
	case operation == admissionv1.Create:
		return r.Create
	case operation == admissionv1.Update:
		return r.Update
	case operation == admissionv1.Delete:
		return r.Delete
	}
	return nil
}

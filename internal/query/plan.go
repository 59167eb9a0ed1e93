package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// RotateOperation is the value of a Shoot's annotation gardener.cloud/operation that starts to rotate all its keys.
const RotateOperation = "rotate-credentials-start"

// Plan is what to do after a compromise, in order. Each credential is in one step.
type Plan struct {
	// Access lists the client, and then its child seeds, whose control planes it runs.
	Access []Access `json:"access"`
	// OtherTokens are bootstrap tokens whose name ties them to no client. A gardenlet can choose a token's name.
	OtherTokens []*Credential `json:"otherTokens"`
	// Shared are those that other seeds use too, or that belong to no tenant, the most widely shared first.
	Shared   []*Credential         `json:"shared"`
	Projects []*ProjectCredentials `json:"projects"`
	Shoots   []*Rotation           `json:"shoots"`
}

// Access is the ways in which a Seed's or a Shoot's agents log in.
type Access struct {
	Client graph.Vertex `json:"client"`
	// Quarantine is the command that shuts them out, and Quarantined says that it has been run.
	Quarantine  string `json:"quarantine"`
	Quarantined bool   `json:"quarantined"`
	// User is the name in the gardenlet's certificate.
	User            string         `json:"user"`
	BootstrapTokens []graph.Vertex `json:"bootstrapTokens"`
	// ServiceAccounts are those for which the gardenlet can get tokens, and the one that bootstraps it.
	ServiceAccounts []graph.Vertex `json:"serviceAccounts"`
}

type ProjectCredentials struct {
	Namespace string `json:"namespace"`
	Tenant
	Credentials []*Credential `json:"credentials"`
}

// Rotation is a Shoot, and the credentials that its operation replaces.
type Rotation struct {
	graph.Vertex
	Operation   string        `json:"operation"`
	Credentials []*Credential `json:"credentials"`
}

// compromised lists the gardenlets of the client and of its child seeds.
func (r *Reach) compromised() []gardener.Client {
	clients := []gardener.Client{state.GardenletOf(r.Client)}
	for _, child := range r.ChildSeeds {
		clients = append(clients, gardener.ByLabel(child))
	}
	return clients
}

// Plan sorts a Reach's credentials into steps. With an audit log it adds those that the client got in the past.
func (ev *Evaluator) Plan(ctx context.Context, r *Reach, audit *AuditLog) (*Plan, error) {
	defer ev.ignoreQuarantine()()
	exposed, err := ev.exposedBy(ctx, r, audit)
	if err != nil {
		return nil, err
	}
	plan := &Plan{}
	rotations, projects := map[graph.Vertex]*Rotation{}, map[string]*ProjectCredentials{}
	rotation := func(shoot graph.Vertex) *Rotation {
		if view := ev.Garden.View(); rotations[shoot] == nil && view.Shoot(state.KeyOf(shoot)) != nil {
			rotations[shoot] = &Rotation{Vertex: shoot, Operation: RotateOperation}
		}
		return rotations[shoot]
	}
	for _, object := range r.Objects {
		if c := exposed[object.Vertex]; c != nil {
			c.Verbs = object.Verbs
		} else if object.Kind == gardener.Shoots.Kind {
			rotation(object.Vertex)
		}
	}
	compromised := r.compromised()
	isSound := func(seed string) bool { return !slices.Contains(compromised, gardener.ByLabel(seed)) }
	for _, c := range slices.SortedFunc(maps.Values(exposed), mostSharedFirst) {
		switch shoot := rotation(ev.owningShoot(c.Vertex)); {
		case gardener.IsBootstrapToken(state.KeyOf(c.Vertex)): // planAccess lists those
		case shoot != nil:
			shoot.Credentials = append(shoot.Credentials, c)
		case slices.ContainsFunc(c.users, isSound) || !c.isTenants():
			plan.Shared = append(plan.Shared, c)
		default:
			if projects[c.Namespace] == nil {
				projects[c.Namespace] = &ProjectCredentials{Namespace: c.Namespace, Tenant: c.Tenant}
			}
			projects[c.Namespace].Credentials = append(projects[c.Namespace].Credentials, c)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(projects)) {
		plan.Projects = append(plan.Projects, projects[namespace])
	}
	plan.Shoots = slices.SortedFunc(maps.Values(rotations), func(a, b *Rotation) int {
		return graph.Compare(a.Vertex, b.Vertex)
	})
	ev.planAccess(ctx, plan, r, audit)
	r.Omissions = ev.omissions()
	return plan, nil
}

// exposedBy keeps a credential that the audit log names even if it is gone: what it held may still be valid.
func (ev *Evaluator) exposedBy(ctx context.Context, r *Reach, audit *AuditLog) (exposure, error) {
	all, reaches, err := ev.survey(ctx)
	if err != nil {
		return nil, err
	}
	credentials := slices.Clone(r.Credentials)
	for _, child := range r.ChildSeeds {
		if reaches[child] != nil {
			credentials = append(credentials, reaches[child].Credentials...)
		}
	}
	credentials = slices.DeleteFunc(credentials, func(v graph.Vertex) bool { return ev.isAbsent(ctx, v) })
	exposed := exposure{}
	for i, v := range slices.Concat(credentials, ev.obtained(ctx, audit)) {
		c := ev.entry(ctx, all, v)
		if exposed[c.Vertex] == nil {
			c.Outside = i >= len(credentials)
		}
		exposed[c.Vertex], c.Use = c, audit.useOf(v, c.Use)
	}
	return exposed, nil
}

func (c *Credential) isTenants() bool {
	return c.Namespace != gardener.GardenNamespace && (c.Project != "" || len(GuessLabels(c.Namespace)) > 0)
}

// owningShoot names the Shoot for which Gardener makes an object, if it is such a one.
func (ev *Evaluator) owningShoot(v graph.Vertex) graph.Vertex {
	name, owned := gardener.OwningShoot(state.ResourceOf(v), v.Name)
	if owned || v.Kind == gardener.ShootStates.Kind {
		return state.Vertex(gardener.Shoots, v.Namespace, cmp.Or(name, v.Name))
	}
	for _, h := range ev.Garden.SeedGraph.Outgoing(v) {
		if v.Namespace == gardener.IssuerNamespace && h.To.Kind == gardener.Shoots.Kind {
			return h.To
		}
	}
	return graph.Vertex{}
}

func tokenOf(client gardener.Client) graph.Vertex {
	return state.Vertex(gardener.Secrets, gardener.SystemNamespace, client.TokenName())
}

func (ev *Evaluator) planAccess(ctx context.Context, plan *Plan, r *Reach, audit *AuditLog) {
	placed := map[graph.Vertex]bool{} // a self-hosted shoot and the seed that it is have one token
	place := func(v graph.Vertex) []graph.Vertex {
		if placed[v] || ev.isAbsent(ctx, v) {
			return nil
		}
		placed[v] = true
		return []graph.Vertex{v}
	}
	for _, client := range r.compromised() {
		namespace, label := client.Quarantine() // the accounts of its extensions are there too
		accounts, _ := ev.existing(ctx, gardener.ServiceAccounts, namespace)
		if accounts = ev.allowed(ctx, IdentityOf(client), "update", accounts); client.Kind == gardener.Seeds {
			accounts = append(accounts, place(state.Vertex(gardener.ServiceAccounts, gardener.GardenNamespace,
				gardener.BootstrapAccountPrefix+client.Name))...)
		}
		command := "kubectl label namespace " + words.Quote(namespace) + " " + words.Quote(label) + "=true"
		plan.Access = append(plan.Access, Access{state.ClientVertex(client), command, ev.Garden.InQuarantine(client.User()),
			client.User(), place(tokenOf(client)), accounts})
	}
	for _, client := range ev.Clients(authorizer.Seed) {
		placed[tokenOf(client)] = true
	}
	secrets, _ := ev.existing(ctx, gardener.Secrets, gardener.SystemNamespace)
	for _, v := range slices.Concat(secrets, r.Credentials) {
		if gardener.IsBootstrapToken(state.KeyOf(v)) && !placed[v] {
			placed[v] = true
			plan.OtherTokens = append(plan.OtherTokens, &Credential{Vertex: v, Use: audit.useOf(v, nil)})
		}
	}
}

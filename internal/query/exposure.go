package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Credential is an object that yields one, and who may read it.
type Credential struct {
	graph.Vertex
	// Seeds are those whose gardenlets may read it or a copy of it.
	Seeds []string `json:"seeds"`
	// Copied says that Gardener copies it into the seeds' namespaces.
	Copied bool `json:"copied,omitempty"`
	Tenant
	// Verbs are what the client of a plan may do with it, by a path.
	Verbs []string `json:"verbs,omitempty"`
	// Use is what an audit log shows of that client.
	Use *Use `json:"use,omitempty"`
	// Outside says that only the log names it: the client cannot read it now, or it is gone.
	Outside bool `json:"outside,omitempty"`

	// users are the Seeds, without those that may read it only as the parent of another.
	users []string
}

// Tenant is the project that a namespace belongs to, as far as it is known.
type Tenant struct {
	Project string `json:"project,omitempty"`
	Owner   string `json:"owner,omitempty"`
}

func (ev *Evaluator) tenantOf(namespace string) (tenant Tenant) {
	view := ev.Garden.View()
	if stored := view.Namespace(namespace); stored != nil {
		tenant.Project = stored.Project()
	}
	for _, h := range ev.Garden.SeedGraph.Incoming(state.Vertex(gardener.Namespaces, "", namespace)) {
		if h.From.Kind == gardener.Projects.Kind {
			tenant.Project = cmp.Or(tenant.Project, h.From.Name)
		}
	}
	if project := view.Project(tenant.Project); project != nil {
		tenant.Owner = project.Spec.Owner.Name
	}
	return tenant
}

// exposure holds the credentials that some seed may read.
type exposure map[graph.Vertex]*Credential

// entry gives the Credential of an object. For a copy in a seed's namespace it is that of the original in garden, which
// is the one to rotate.
func (ev *Evaluator) entry(ctx context.Context, x exposure, v graph.Vertex) *Credential {
	original, copied := state.Vertex(gardener.Secrets, gardener.GardenNamespace, v.Name), false
	if v.Kind == original.Kind && strings.HasPrefix(v.Namespace, gardener.SeedNamespacePrefix) {
		if copied, _ = ev.exists(ctx, original); copied {
			v = original
		}
	}
	if x[v] == nil {
		x[v] = &Credential{Vertex: v, Tenant: ev.tenantOf(v.Namespace)}
	}
	x[v].Copied = x[v].Copied || copied
	return x[v]
}

// survey finds what each seed may read.
func (ev *Evaluator) survey(ctx context.Context) (exposure, map[string]*Reach, error) {
	x, reaches := exposure{}, map[string]*Reach{}
	for _, client := range ev.Clients(authorizer.Seed) {
		seed := client.Name
		r, err := ev.Reach(ctx, IdentityOf(client), Scope{Verb: "get"})
		if err != nil {
			return nil, nil, err
		}
		through := map[graph.Vertex]string{}
		for _, v := range r.Credentials {
			through[v] = ""
		}
		for _, object := range r.Objects {
			if isCredential(object.Vertex) {
				through[object.Vertex] = object.Through
			}
		}
		for v, child := range through {
			c := ev.entry(ctx, x, v)
			c.Seeds, c.users = slices.Compact(append(c.Seeds, seed)), append(c.users, cmp.Or(child, seed))
		}
		reaches[seed] = r
	}
	return x, reaches, nil
}

func mostSharedFirst(a, b *Credential) int {
	return cmp.Or(len(b.Seeds)-len(a.Seeds), graph.Compare(a.Vertex, b.Vertex))
}

// Ranking says where a compromise would hurt most.
type Ranking struct {
	Omissions
	Seeds []SeedRank `json:"seeds"`
	// Secrets are all that some seed may read, the most widely shared first.
	Secrets []*Credential `json:"secrets"`
}

// SeedRank counts what a seed may read, its child seeds' objects included.
type SeedRank struct {
	Name       string   `json:"name"`
	Secrets    int      `json:"secrets"`
	Shoots     int      `json:"shoots"`
	Projects   int      `json:"projects"`
	ChildSeeds []string `json:"childSeeds"`
}

// Rank orders seeds by the Secrets that they may read, and Secrets by the seeds that may read them.
func (ev *Evaluator) Rank(ctx context.Context) (*Ranking, error) {
	ev.existing(ctx, gardener.Secrets, "") // one list, and not one for every project
	ev.consult(gardener.Seeds)
	x, reaches, err := ev.survey(ctx)
	if err != nil {
		return nil, err
	}
	ranking, secrets := &Ranking{}, map[string]int{}
	for v, c := range x {
		if v.Kind == gardener.Secrets.Kind && !ev.isAbsent(ctx, v) {
			ranking.Secrets = append(ranking.Secrets, c)
			for _, seed := range c.Seeds {
				secrets[seed]++
			}
		}
	}
	for seed, r := range reaches {
		kinds := map[string]int{}
		for _, object := range r.Objects {
			kinds[object.Kind]++
		}
		ranking.Seeds = append(ranking.Seeds,
			SeedRank{seed, secrets[seed], kinds[gardener.Shoots.Kind], kinds[gardener.Projects.Kind], r.ChildSeeds})
	}
	slices.SortFunc(ranking.Secrets, mostSharedFirst)
	slices.SortFunc(ranking.Seeds, func(a, b SeedRank) int {
		return cmp.Or(b.Secrets-a.Secrets, b.Shoots-a.Shoots, strings.Compare(a.Name, b.Name))
	})
	ranking.Omissions = ev.omissions()
	return ranking, nil
}

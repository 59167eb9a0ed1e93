package commands_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
	"example.com/garden-admission/pkg/handlers"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

var verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete"}

func open(t *testing.T, source manifest.Source, mode string) *endpoints.Set {
	cfg, _, err := config.Load("", config.Overrides{Hardening: mode})
	rig.Must(t, err)
	snapshot, err := manifest.Load(source, logr.Discard())
	rig.Must(t, err)
	return endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard())
}

// serve loads the garden a second time, behind HTTPS.
func serve(t *testing.T, garden fs.FS, mode string) rig.Caller {
	handler, err := handlers.New(t.Context(),
		handlers.Options{Config: []byte(configHeader + "hardening: {mode: " + mode + "}"), Manifests: garden})
	rig.Must(t, err)
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return rig.Caller{Client: server.Client(), URL: server.URL}
}

type gardenlet struct {
	query.Identity
	name, path string
	reach      *query.Reach
}

func gardenlets(t *testing.T, set *endpoints.Set) []gardenlet {
	var all []gardenlet
	paths := map[*gardener.Resource]string{gardener.Seeds: rig.SeedAuthorizer, gardener.Shoots: rig.ShootAuthorizer}
	for _, client := range query.NewEvaluator(set).Clients(authorizer.Seed, authorizer.Shoot) {
		if client.Kind == gardener.Seeds || client.Namespace != "" && client.Name != "" {
			all = append(all, gardenlet{Identity: query.IdentityOf(client), name: client.String(), path: paths[client.Kind]})
		}
	}
	for i := range all {
		var err error
		all[i].reach, err = query.NewEvaluator(set).Reach(t.Context(), all[i].Identity, query.Scope{})
		rig.Must(t, err)
	}
	return all
}

// objects lists all that the graphs know, and some that they do not.
func objects(set *endpoints.Set) []graph.Vertex {
	all := []graph.Vertex{{Kind: "Secret", Namespace: "seed-seed0", Name: "copy"},
		{Kind: "Secret", Namespace: "garden", Name: "absent"}}
	for _, e := range endpoints.Authorizations {
		all = append(all, e.Authorizer.Graph(set.Garden).Vertices(set.Now(), func(v graph.Vertex) bool {
			return v.Name != ""
		})...)
	}
	slices.SortFunc(all, graph.Compare)
	return slices.Compact(all)
}

func actionOn(verb string, v graph.Vertex) query.Action {
	action := query.ActionOn(verb, v)
	if v.Kind == gardener.WorkloadIdentities.Kind && verb == "create" { // which is what reach means by it
		action.Subresource = "token"
	}
	return action
}

func TestExplainWhoCanReachAndHTTPSAgree(t *testing.T) {
	gardens := map[string]fs.FS{"sample": sample.Files}
	for _, name := range []string{"seed-authorizer", "shoot-authorizer", "seed-restriction", "shoot-restriction"} {
		gardens[name] = recorded.Read(t, name).Manifests(t)
	}
	for seed := range uint64(12) {
		gardens[fmt.Sprint("random-", seed)] = randomGarden(seed)
	}
	seen := map[string]bool{}
	for name, garden := range gardens {
		for i, mode := range []string{"audit", "enforce"} {
			t.Run(name+" "+mode, func(t *testing.T) {
				set, random := open(t, manifest.FS(garden), mode), rand.New(rand.NewPCG(uint64(i), 0))
				server, clients := serve(t, garden, mode), gardenlets(t, set)
				for _, object := range objects(set) {
					verb := []string{"get", "delete", verbs[random.IntN(len(verbs))]}[random.IntN(3)]
					audience, err := query.NewEvaluator(set).WhoCan(t.Context(), actionOn(verb, object))
					rig.Must(t, err)
					for range 2 {
						who := clients[random.IntN(len(clients))]
						if named := slices.Concat(audience.Seeds, audience.Shoots); len(named) > 0 && random.IntN(3) == 0 {
							name := named[random.IntN(len(named))]
							who = clients[max(0, slices.IndexFunc(clients, func(g gardenlet) bool { return g.name == name }))]
						}
						e := agree(t, set, server, who, verb, object, audience)
						seen[e.Reason] = true
						for _, end := range e.Ends {
							seen[end.Why] = true
						}
					}
				}
			})
		}
	}
	for _, reason := range []string{
		authorizer.PathFound, authorizer.NoPath, authorizer.SpecialCase, authorizer.AlwaysAllowed,
		authorizer.UnreferencedDelete,
		"hardening-generated-secret", "hardening-related-deletes", query.DeadEnd, query.OtherClient, query.WindowClosed,
	} {
		if !seen[reason] {
			t.Errorf("no question came to %s", reason)
		}
	}
}

func agree(t *testing.T, set *endpoints.Set, server rig.Caller, who gardenlet, verb string, object graph.Vertex,
	audience *query.Audience) *query.Explanation {
	question := query.Question{Identity: who.Identity, Action: actionOn(verb, object)}
	e, err := query.NewEvaluator(set).Explain(t.Context(), question)
	rig.Must(t, err)
	review := rig.AccessReview(rig.User{Username: who.User, Groups: who.Groups}, verb, state.ResourceOf(object),
		object.Namespace, object.Name)
	review.Spec.ResourceAttributes.Subresource = question.Subresource
	named := slices.Contains(audience.Seeds, who.name) || slices.Contains(audience.Shoots, who.name)
	listed := slices.ContainsFunc(who.reach.Objects, func(r query.Reached) bool {
		return r.Vertex == object && slices.Contains(r.Verbs, verb)
	})
	blanket := slices.ContainsFunc(who.reach.Permissions, func(g query.Permission) bool {
		return g.Resource == question.Resource && (g.Reason == e.Reason || e.Admission != nil) &&
			slices.Contains(g.Verbs, verb)
	})
	may := e.Allowed || e.Granted
	if served := server.Authorize(t, who.path, review).Allowed; authorized(e) != served ||
		named != may || may && !listed && !blanket || listed && !may || e.Granted && !listed {
		t.Errorf("%s: HTTPS %t, explain %t (%s), who-can %t, reach lists it %t, or a permission %t", question, served,
			e.Allowed, e.Reason, named, listed, blanket)
	}
	if object.Kind == "Secret" && verb == "get" && (listed || object.Name == "copy" && !may) &&
		slices.Contains(who.reach.Credentials, object) != may {
		t.Errorf("%s: the credentials to rotate disagree with %t", question, may)
	}
	var allowedNow []string
	for _, g := range audience.Gardenlets[:len(audience.Seeds)] {
		if g.Reason != query.Granted {
			allowedNow = append(allowedNow, g.Client.Name)
		}
	}
	if !e.Allowed && !slices.Equal(e.Seeds, allowedNow) {
		t.Errorf("%s: explain names %v, and who-can %v", question, e.Seeds, allowedNow)
	}
	if e.Reason == authorizer.PathFound {
		expectPath(t, question, e.Path, object, e.Client)
	}
	if (e.Reason == authorizer.NoPath) != (len(e.Ends) > 0) && !strings.HasPrefix(e.Reason, endpoints.HardeningPrefix) {
		t.Errorf("%s: %s, with %d ends", question, e.Reason, len(e.Ends))
	}
	for _, end := range e.Ends {
		if end.Why == query.WindowClosed {
			end.Path = end.Path[:len(end.Path)-1]
		}
		expectPath(t, question, end.Path, object, end.At)
	}
	for _, permission := range audience.Gardenlets {
		if permission.Reason == authorizer.PathFound {
			expectPath(t, question, permission.Path, object, permission.Client)
		}
	}
	return e
}

func TestReachAgreesWithExplainOnEveryWrite(t *testing.T) {
	refusedInAdmission := 0
	for _, garden := range []fs.FS{sample.Files, randomGarden(1)} {
		for _, mode := range []string{"audit", "enforce"} {
			set := open(t, manifest.FS(garden), mode)
			for _, who := range gardenlets(t, set)[:3] {
				for _, object := range who.reach.Objects {
					for _, verb := range []string{"update", "delete"} {
						question := query.Question{Identity: who.Identity, Action: actionOn(verb, object.Vertex)}
						e, err := query.NewEvaluator(set).Explain(t.Context(), question)
						rig.Must(t, err)
						if (e.Allowed || e.Granted) != slices.Contains(object.Verbs, verb) {
							t.Errorf("%s: %s: explain says %t, and reach lists %v", mode, question, e.Allowed, object.Verbs)
						}
						if authorized(e) && !e.Allowed {
							refusedInAdmission++
						}
					}
				}
			}
		}
	}
	if refusedInAdmission == 0 {
		t.Error("admission refused none of the writes")
	}
}

// authorized is true also where admission then refuses.
func authorized(e *query.Explanation) bool { return e.Allowed || e.Admission != nil }

func expectPath(t *testing.T, question query.Question, path []graph.Hop, from, to graph.Vertex) {
	for _, hop := range path {
		if hop.From != from || hop.Field == "" || hop.Owner.Name == "" {
			t.Errorf("%s: the path %+v is broken", question, path)
		}
		from = hop.To
	}
	if from != to {
		t.Errorf("%s: the path %+v does not lead to %s", question, path, to)
	}
}

func TestExplainGivesTheRecordedVerdicts(t *testing.T) {
	for _, name := range []string{"seed-authorizer", "shoot-authorizer"} {
		suite, asked := recorded.Read(t, name), 0
		set := open(t, manifest.FS(suite.Manifests(t)), "audit")
		for i, row := range suite.Rows {
			target, user, verb := row.Target, suite.Users[row.User], row.Verbs[i%len(row.Verbs)]
			if target.Selectors.LabelSelector != nil || target.Selectors.FieldSelector != nil {
				continue // they are structured, which no flag can say
			}
			question := query.Question{Identity: query.Identity{User: user.Username, Groups: user.Groups},
				Action: query.Action{
					Verb: verb, Group: target.Group, Resource: target.Resource, Subresource: target.Subresource,
					Namespace: target.Namespace, Name: target.Name,
				}}
			want := slices.Contains(row.Allowed, verb)
			switch e, err := query.NewEvaluator(set).Explain(t.Context(), question); {
			case err != nil && want:
				t.Errorf("%s: %v", question, err)
			// The row is of the authorizer that does not know the user.
			case err != nil, !want && !strings.HasSuffix(row.Path, "/"+e.Authorizer):
			case authorized(e) != want:
				t.Errorf("%s: got %t (%s), recorded %t", question, e.Allowed, e.Reason, want)
			default:
				asked++
			}
		}
		if asked < len(suite.Rows)/4 {
			t.Errorf("%s: only %d of %d rows were compared", name, asked, len(suite.Rows))
		}
	}
}

func TestADumpWithoutAKindSaysSoWhereThatChangesTheAnswer(t *testing.T) {
	changed := 0
	for _, garden := range []fs.FS{randomGarden(1), randomGarden(2), recorded.Read(t, "seed-authorizer").Manifests(t)} {
		whole := open(t, manifest.FS(garden), "audit")
		clients := gardenlets(t, whole)
		for _, left := range gardener.Resources {
			partial := open(t, func(visit func(manifest.Document) error) error {
				return manifest.FS(garden)(func(d manifest.Document) error {
					if d.Type.Kind == left.Kind {
						return nil
					}
					return visit(d)
				})
			}, "audit")
			for _, who := range []gardenlet{clients[0], clients[1], clients[len(clients)-1]} {
				changed += expectKindNamed(t.Context(), t, partial, who, left)
			}
		}
	}
	if changed < 100 {
		t.Errorf("only %d answers changed", changed)
	}
}

func expectKindNamed(ctx context.Context, t *testing.T, partial *endpoints.Set, who gardenlet,
	left *gardener.Resource) (changed int) {
	for _, object := range who.reach.Objects {
		if object.Granted { // the whole garden refuses it too, for now
			continue
		}
		question := query.Question{Identity: who.Identity, Action: actionOn(object.Verbs[0], object.Vertex)}
		e, err := query.NewEvaluator(partial).Explain(ctx, question)
		rig.Must(t, err)
		if !e.Allowed {
			if changed++; !slices.Contains(e.MissingKinds, left.Plural) {
				t.Errorf("%s: refused for lack of %s, but names %v", question, left, e.MissingKinds)
			}
		}
	}
	return changed
}

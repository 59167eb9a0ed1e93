package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	anyName = `"<a|b|c>"`
	anyKey  = `{"namespace":"<garden|dev>","name":` + anyName + `}`
	anyRef  = `{"apiVersion":"v1","kind":"<Secret|Secret|ConfigMap>",` +
		`"namespace":"<garden|dev>","name":` + anyName + `}`
	anyMeta         = `"metadata":{"namespace":"<garden|dev>","name":` + anyName
	renewal         = `,"annotations":{"gardener.cloud/operation":"<renew-kubeconfig|other|other>"}}`
	gardenletConfig = `"config":{"kind":"<GardenletConfiguration|GardenletConfiguration|Other>","seedConfig":{"spec":` +
		`{"backup":{"credentialsRef":` + anyRef + `},"resources":[{"resourceRef":` + anyRef + `}]}}}`

	bootstrapsByAccount = `{"metadata":{"namespace":"garden","name":"m"},` +
		`"spec":{"shoot":{"name":"m"},"gardenlet":{"bootstrap":"ServiceAccount"}}}`
)

// templates give random objects: each <x|y> is a choice.
var templates = map[*gardener.Resource]string{
	gardener.Shoots: anyMeta +
		`,"uid":"<1|2|3>","annotations":{"authentication.gardener.cloud/issuer":"<managed|own>"}},` +
		`"spec":{"seedName":"<a|b|c|>","credentialsBindingName":` + anyName + `,"secretBindingName":` + anyName +
		`,"cloudProfile":{"kind":"<|Other>","name":"p"},"resources":[{"resourceRef":` + anyRef + `}],` +
		`"kubernetes":{"kubeAPIServer":{"auditConfig":{"auditPolicy":{"configMapRef":{"name":` + anyName +
		`}}}}}},"status":{"seedName":"<a|||>"}`,
	gardener.Seeds: anyMeta + `,"uid":"<1|2>"},"spec":{"backup":{"<credentialsRef|secretRef>":` + anyRef + `}},` +
		`"status":{"clientCertificateExpirationTimestamp":<null|"2029-01-01T00:00:00Z"|"2031-01-01T00:00:00Z">}`,
	gardener.ManagedSeeds: anyMeta + renewal + `,"spec":{"<shoot|shoot|none>":{"name":` + anyName +
		`},"gardenlet":{"bootstrap":"<BootstrapToken|ServiceAccount>",` + gardenletConfig + `}}`,
	gardener.Gardenlets: `"metadata":{"namespace":"garden","name":"<|self-hosted-shoot-><a|b>"` + renewal +
		`,"spec":{` + gardenletConfig + `}`,
	gardener.Namespaces: `"metadata":{"name":"<garden|dev>",` +
		`"labels":{"<project.gardener.cloud/name|other>":"<x|y>"}}`,
	gardener.Projects:            anyMeta + `},"spec":{"namespace":"<garden|dev|seed-a>"}`,
	gardener.CredentialsBindings: anyMeta + `},"credentialsRef":` + anyRef,
	gardener.SecretBindings:      anyMeta + `},"secretRef":` + anyKey,
	gardener.BackupBuckets: anyMeta + `},"spec":{"seedName":"<a|b|>","credentialsRef":` + anyRef +
		`,"<shootRef|none>":` + anyKey + `},"status":{"generatedSecretRef":` + anyKey + `}`,
	gardener.BackupEntries: anyMeta + `,"ownerReferences":[{"kind":"Shoot","name":` + anyName +
		`}]},"spec":{"bucketName":` + anyName + `,"seedName":"<c||>","shootRef":` + anyKey + `}`,
	gardener.Bastions: anyMeta + `},"spec":{"seedName":"<a|b|>","shootRef":{"name":` + anyName + `}}`,
	gardener.ControllerInstallations: anyMeta + `},"spec":{"seedRef":{"name":"<a|b|>"},"deploymentRef":{"name":` +
		anyName + `},"shootRef":` + anyKey + `}`,
	gardener.ControllerDeployments: anyMeta + `},"helm":{"ociRepository":{"pullSecretRef":{"name":` + anyName + `}}}`,
	gardener.ServiceAccounts: `"metadata":{"namespace":"<garden|dev>",` +
		`"name":"<gardenlet-bootstrap-a|extension-shoot--a--x|robot>"},"secrets":[{"name":` + anyName + `}]`,
}

var choice = regexp.MustCompile(`<[^>]*>`)

func randomObject(dice *rand.Rand, kind *Kind) []byte {
	return []byte("{" + choice.ReplaceAllStringFunc(templates[kind.Resource], func(options string) string {
		each := strings.Split(options[1:len(options)-1], "|")
		return each[dice.IntN(len(each))]
	}) + "}")
}

type present map[*Kind]map[gardener.Key]Trimmed

func TestAfterAnyHistoryTheGraphsAnswerAsAPlainSearchOverFreshEdges(t *testing.T) {
	kinds := slices.DeleteFunc(slices.Clone(Kinds), func(kind *Kind) bool { return templates[kind.Resource] == "" })
	for seed := range uint64(12) {
		dice, veteran, objects, known := rand.New(rand.NewPCG(seed, 0)), NewGarden(logr.Discard()), present{},
			map[graph.Vertex]bool{}
		for _, kind := range kinds {
			objects[kind] = map[gardener.Key]Trimmed{}
		}
		for step := range 400 {
			kind := kinds[dice.IntN(len(kinds))]
			switch object := kind.Trim(randomObject(dice, kind)); dice.IntN(10) {
			case 0, 1, 2:
				delete(objects[kind], object.Key)
				veteran.Delete(kind, object.Key)
			case 3: // a deletion that was missed, and a new list
				delete(objects[kind], object.Key)
				veteran.Replace(kind, slices.Collect(maps.Values(objects[kind])))
			default:
				objects[kind][object.Key] = object
				veteran.Apply(kind, object)
			}
			if step%40 == 39 {
				compareWithFresh(t, veteran, objects, known)
			}
			if t.Failed() {
				t.Fatalf("with the seed %d, at step %d", seed, step)
			}
		}
	}
}

// compareWithFresh also asks about the vertices that are known from earlier, which may have gone.
func compareWithFresh(t *testing.T, veteran *Garden, objects present, known map[graph.Vertex]bool) {
	fresh, all := NewGarden(logr.Discard()), &edgeList{}
	for kind, byKey := range objects {
		for key, object := range byKey {
			fresh.tables[kind.Resource].records[key] = object.record
			fresh.indexes.add(object.record)
		}
	}
	for kind, byKey := range objects {
		for key, object := range byKey {
			all.self, all.kind, all.garden = Vertex(kind.Resource, key.Namespace, key.Name), kind, fresh
			if object.record != nil {
				object.record.relate(all)
			}
			if kind.Resource == gardener.Shoots {
				all.uses(bothGraphs, "", Vertex(gardener.Secrets, key.Namespace, key.Name+".ssh-keypair"))
				all.uses(shootGraph, "", Vertex(gardener.Leases, key.Namespace, "self-hosted-shoot-"+key.Name))
			}
		}
	}
	if !maps.EqualFunc(veteran.indexes, fresh.indexes, func(a, b []record) bool { return len(a) == len(b) }) {
		t.Errorf("the indexes are %v, want %v", veteran.indexes, fresh.indexes)
	}
	for g, edges := range map[*graph.Graph][]graph.Edge{veteran.SeedGraph: all.seedEdges,
		veteran.ShootGraph: all.shootEdges} {
		next, exists := map[graph.Vertex][]graph.Edge{}, map[graph.Vertex]bool{}
		for _, e := range edges {
			if known[e.From], known[e.To] = true, true; e.Open(now) {
				next[e.From], exists[e.From], exists[e.To] = append(next[e.From], e), true, true
			}
		}
		for from := range known {
			if g.Exists(from, now) != exists[from] {
				t.Errorf("%s exists: want %t", from, exists[from])
			}
			strictly, leniently := search(next, from, false, map[graph.Vertex]bool{}),
				search(next, from, true, map[graph.Vertex]bool{})
			for to := range known {
				if to.Kind != "Seed" && to.Kind != "Shoot" || !exists[from] && from == to {
					continue
				}
				if got := g.Reaches(from, to, now); (got == graph.Reachable) != strictly[to] ||
					(got != graph.Unreachable) != leniently[to] {
					t.Errorf("%s to %s: got %d; a plain search gives %t, and %t across guards", from, to, got, strictly[to],
						leniently[to])
				}
			}
		}
	}
}

func search(next map[graph.Vertex][]graph.Edge, v graph.Vertex, crossGuards bool,
	reached map[graph.Vertex]bool) map[graph.Vertex]bool {
	reached[v] = true
	for _, e := range next[v] {
		if !reached[e.To] && (crossGuards || e.Guard == "") {
			search(next, e.To, crossGuards, reached)
		}
	}
	return reached
}

func put(g *Garden, resource *gardener.Resource, text string) {
	g.Apply(KindOf(resource), KindOf(resource).Trim([]byte(text)))
}

func TestTheBootstrapWindowOpensRightAfterExpiryWithNoEvent(t *testing.T) {
	g := NewGarden(logr.Discard())
	put(g, gardener.ManagedSeeds, bootstrapsByAccount)
	put(g, gardener.Seeds,
		`{"metadata":{"name":"m"},"status":{"clientCertificateExpirationTimestamp":"2030-01-01T00:00:00Z"}}`)
	account := Vertex(gardener.ServiceAccounts, "garden", "gardenlet-bootstrap-m")
	if g.SeedGraph.Exists(account, now) || g.SeedGraph.Reaches(account, seedVertex("m"), now.Add(1)) != graph.Reachable {
		t.Error("the window is not closed at the expiry and open right after")
	}
}

func TestAnExpiryThatIsNoTimeOpensNoWindow(t *testing.T) {
	for _, expiry := range []string{`"soon"`, `5`, `{}`} {
		lines := 0
		g := NewGarden(funcr.New(func(_, _ string) { lines++ }, funcr.Options{}))
		put(g, gardener.ManagedSeeds, bootstrapsByAccount)
		put(g, gardener.Seeds, `{"status":{"clientCertificateExpirationTimestamp":`+expiry+`},"metadata":{"name":"m"}}`)
		open := g.SeedGraph.Exists(Vertex(gardener.ServiceAccounts, "garden", "gardenlet-bootstrap-m"), now)
		if open || lines != 1 || g.SeedGraph.Reaches(clusterIdentity, seedVertex("m"), now) != graph.Reachable {
			t.Errorf("%s: the window is open: %t; %d log lines", expiry, open, lines)
		}
	}
}

func TestAnOddObjectKeepsItsOtherEdgesAndIsLoggedOnce(t *testing.T) {
	for _, oddity := range []string{`"cloudProfile":{"kind":"Other","name":"p"}`, `"resources":"wrong type"`,
		`"dns":{"providers":[{"credentialsRef":{"kind":"Pod"}}]}`} {
		lines := 0
		g := NewGarden(funcr.New(func(_, _ string) { lines++ }, funcr.Options{}))
		for i := range 3 {
			put(g, gardener.Shoots, fmt.Sprintf(`{"metadata":{"namespace":"ns","name":"c"},"spec":{%s,"seedName":"s%d"}}`,
				oddity, i))
		}
		shoot := Vertex(gardener.Shoots, "ns", "c")
		stated := slices.DeleteFunc(g.SeedGraph.Incoming(shoot), func(h graph.Hop) bool {
			return strings.HasPrefix(h.Field, "metadata.")
		})
		if lines != 1 || len(stated) > 0 || g.SeedGraph.Reaches(shoot, seedVertex("s2"), now) != graph.Reachable {
			t.Errorf("%s: %d log lines, and the edges %v", oddity, lines, stated)
		}
	}
}

func TestOnlyAnOptionalKindThatWasNeverLoadedCanBeMissing(t *testing.T) {
	g := NewGarden(logr.Discard())
	var missing []string
	for _, kind := range Kinds {
		if g.Ready() {
			t.Fatalf("ready without %s", kind.Kind)
		}
		if g.MarkMissing(kind) {
			missing = append(missing, kind.Kind)
		} else {
			g.Replace(kind, nil)
		}
	}
	if want := []string{"Bastion", "ControllerDeployment", "CredentialsBinding", "Gardenlet",
		"ManagedSeed"}; !slices.Equal(missing, want) || !g.Ready() || g.Complete() {
		t.Errorf("missing are %v; ready %t, complete %t", missing, g.Ready(), g.Complete())
	}
	for _, kind := range Kinds {
		if g.Replace(kind, nil); g.MarkMissing(kind) {
			t.Errorf("%s went missing after it was loaded", kind.Kind)
		}
	}
	if !g.Complete() {
		t.Error("not complete with every kind loaded")
	}
}

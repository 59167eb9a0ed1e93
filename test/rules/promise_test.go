package rules_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/pkg/graph"
	"example.com/garden-admission/test/internal/rig"
)

// In these templates each <x|y> is a choice. The Secrets named granted, domain and templated-<seed> are the only ones
// that an administrator has given to a seed; any other a seed has only if the garden's first objects say so.
const (
	anySecret = "<s1|s2|s3|s4|s5|s6|s7|s8|granted|domain|templated-a|templated-b|generated-bucket-k1>"
	anyRef    = "{apiVersion: v1, kind: Secret, namespace: <garden|garden|dev>, name: " + anySecret + "}"
	anySeed   = "{backup: {credentialsRef: " + anyRef + "}, <dns|none|none>: {provider: {credentialsRef: " + anyRef + "}}}"
	anyShoot  = "{namespace: dev, name: <h1|h2|h3>}"
)

// writable gives, for each object that a client might write, the choices for each of its parts.
var writable = map[string]map[string]string{
	"seeds <a|b|c>": {"spec": anySeed},
	"gardenlets garden/<a|b|c>": {"spec": "{config: {seedConfig: {spec: " + anySeed + "}}, " +
		"<deployment|none|none>: {helm: {ociRepository: {pullSecretRef: {name: " + anySecret + "}}}}}"},
	"managedseeds garden/c": {"spec": "{shoot: {name: host}, gardenlet: {config: {seedConfig: {spec: " + anySeed + "}}}}"},
	"backupbuckets <k1|k2|k3|k4>": {
		"spec":   "{<seedName: a|seedName: b|shootRef: {namespace: dev, name: h3}>, credentialsRef: " + anyRef + "}",
		"status": "{generatedSecretRef: {namespace: garden, name: " + anySecret + "}}",
	},
	"backupentries dev/<e1|e2|e3|source-e1>": {
		"spec":     "{seedName: <a|b>, bucketName: <k1|k2|k3|k4>, <shootRef|none>: " + anyShoot + "}",
		"metadata": "{ownerReferences: [{kind: Shoot, name: <h1|h2|h3>}]}", "status": "{seedName: <a|b>}",
	},
	"shoots dev/<h1|h2|h3>": {
		"spec": "{credentialsBindingName: <b1|b2>, <resources|none>: [{resourceRef: " + anyRef + "}], " +
			"<provider|none>: {workers: [{controlPlane: {backup: {credentialsRef: " + anyRef + "}}}]}}",
		"status": "{seedName: <a|b|''>, lastOperation: {type: Restore, state: Processing}}",
	},
	"controllerinstallations <i1|i2>":              {"spec": "{seedRef: {name: <a|b>}, deploymentRef: {name: <d1|d2>}}"},
	"serviceaccounts garden/gardenlet-bootstrap-c": {"secrets": "[{name: " + anySecret + "}]"},
}

const fixedObjects = `
{apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: granted,
  annotations: {garden-admission/allowed-seeds: "a,b,c,dev/h3"}}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: domain,
  labels: {gardener.cloud/role: default-domain}}}
---
{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {namespace: garden, name: host}, spec: {seedName: a}}
---
{apiVersion: security.gardener.cloud/v1alpha1, kind: CredentialsBinding, metadata: {namespace: dev, name: b1},
  credentialsRef: {apiVersion: v1, kind: Secret, namespace: dev, name: bound-1}}
---
{apiVersion: security.gardener.cloud/v1alpha1, kind: CredentialsBinding, metadata: {namespace: dev, name: b2},
  credentialsRef: {apiVersion: v1, kind: Secret, namespace: dev, name: bound-2}}
`

// world is a garden, as the parts of its objects by "RESOURCE [NAMESPACE/]NAME".
type world struct {
	dice    *rand.Rand
	objects map[string]map[string]any
}

var choice = regexp.MustCompile(`<[^>]*>`)

func (w world) roll(template string) string {
	return choice.ReplaceAllStringFunc(template, func(options string) string {
		each := strings.Split(options[1:len(options)-1], "|")
		return each[w.dice.IntN(len(each))]
	})
}

// anyChange gives an object with one part rolled anew, or with all parts if it is new.
func (w world) anyChange() (target, part string, object map[string]any) {
	pattern := slices.Sorted(maps.Keys(writable))[w.dice.IntN(len(writable))]
	target, parts := w.roll(pattern), slices.Sorted(maps.Keys(writable[pattern]))
	part, object = parts[w.dice.IntN(len(parts))], map[string]any{}
	maps.Copy(object, w.objects[target])
	for _, name := range parts {
		if name == part || w.objects[target] == nil && name != "status" {
			object[name] = fields("part: " + w.roll(writable[pattern][name]))["part"]
		}
	}
	// Only the scheduler sets this. The Shoot h3 is self-hosted.
	if spec, isMap := object["spec"].(map[string]any); isMap && strings.HasPrefix(target, "shoots") {
		spec["seedName"] = map[byte]string{'1': "a", '2': "b"}[target[len(target)-1]]
	}
	return target, part, object
}

func (w world) load(t *testing.T) *manifest.Snapshot {
	files := fstest.MapFS{"fixed.yaml": {Data: []byte(fixedObjects)}}
	for target, object := range w.objects {
		request := ruleCase{To: "any", Ask: "CREATE " + target, Object: object}.request(t)
		files[strings.NewReplacer(" ", "-", "/", "-").Replace(target)+".json"] = &fstest.MapFile{Data: request.Object}
	}
	snapshot, err := manifest.Load(manifest.FS(files), logr.Discard())
	rig.Must(t, err)
	return snapshot
}

// accepts puts a write to the authorizer, and to every endpoint that our registrations send it to.
func accepts(t *testing.T, set *endpoints.Set, a *authorizer.Authorizer, c ruleCase) bool {
	r := c.request(t)
	attributes := authorization.Attributes{Verb: "patch", Group: r.Resource.Group, Resource: r.Resource.Resource,
		Subresource: r.SubResource, Namespace: r.Namespace, Name: r.Name}
	if c.Old == nil {
		attributes.Verb, attributes.Name = "create", ""
	}
	result := set.Authorize(t.Context(), a, &authorization.Request{User: r.User, Groups: r.Groups, Attributes: attributes})
	return result.Outcome == authorization.Allowed && !slices.ContainsFunc(endpoints.Admissions,
		func(e *endpoints.Admission) bool {
			return e.Covers(set.Config, r) && !set.Admit(t.Context(), e, r).Allowed
		})
}

// reachOf searches plainly. Without throughShoots it gives what the target would keep if its Shoots left.
func reachOf(g *graph.Graph, v graph.Vertex, throughShoots bool, found map[graph.Vertex]bool) map[graph.Vertex]bool {
	found[v] = true
	for _, edge := range g.Incoming(v) {
		if !found[edge.From] && edge.Guard == "" && edge.Open(time.Now()) && (throughShoots || edge.From.Kind != "Shoot") {
			reachOf(g, edge.From, throughShoots, found)
		}
	}
	return found
}

// gains runs random writes by one client, and lists what it then reaches without having been given it.
func gains(t *testing.T, seed uint64, mode hardening.Mode) (ungranted []string, accepted int) {
	w := world{rand.New(rand.NewPCG(seed, 0)), map[string]map[string]any{}}
	for range 22 {
		target, _, object := w.anyChange()
		w.objects[target] = object
	}
	a, as, self := authorizer.Seed, w.roll("<a|b|c>"), graph.Vertex{Kind: "Seed"}
	given := fmt.Sprint(w.objects["gardenlets garden/"+as], w.objects["managedseeds garden/"+as])
	if self.Name = as; seed%4 == 0 {
		a, as, self = authorizer.Shoot, gardener.ShootUserPrefix+"dev:h3", graph.Vertex{Kind: "Shoot", Namespace: "dev",
			Name: "h3"}
		given = fmt.Sprint(w.objects["shoots dev/h3"])
	}
	garden := w.load(t)
	had := reachOf(a.Graph(garden.Garden), self, true, map[graph.Vertex]bool{})
	cfg := &config.Config{Hardening: hardening.Settings{Mode: mode}}
	for range 60 {
		target, part, object := w.anyChange()
		c := ruleCase{As: as, To: "any", Ask: "UPDATE " + target, Object: object, Old: w.objects[target]}
		if c.Old == nil {
			c.Ask = "CREATE " + target
			delete(object, "status")
		} else if part == "status" {
			c.Ask = "UPDATE " + strings.Replace(target, " ", "/status ", 1)
		}
		if !accepts(t, endpoints.New(cfg, garden.Garden, garden, logr.Discard()).Unrecorded(), a, c) {
			continue
		}
		// A BackupEntry of its Shoot makes a bucket the seed's own, as in a migration.
		held := reachOf(a.Graph(garden.Garden), self, strings.HasPrefix(target, "backupentries"), map[graph.Vertex]bool{})
		w.objects[target], accepted = object, accepted+1
		garden = w.load(t)
		isGranted := func(v graph.Vertex) bool {
			return v.Kind != "Secret" && v.Kind != "CredentialsBinding" && v.Kind != "ControllerDeployment" ||
				v.Name == "granted" || v.Name == "domain" && self.Kind == "Seed" ||
				target == "backupbuckets k1" && v.Name == "generated-bucket-k1" ||
				strings.Contains(given, "name:"+v.Name+" namespace:"+v.Namespace) ||
				v.Namespace == "garden" && strings.Contains(given, "pullSecretRef:map[name:"+v.Name+"]")
		}
		kept := reachOf(a.Graph(garden.Garden), self, false, map[graph.Vertex]bool{})
		for v := range reachOf(a.Graph(garden.Garden), self, true, map[graph.Vertex]bool{}) {
			if !isGranted(v) && (!had[v] || kept[v] && !held[v] && self.Kind == "Seed") {
				ungranted = append(ungranted, fmt.Sprintf("%s, by %v", v, c))
			}
			had[v] = true
		}
	}
	return ungranted, accepted
}

func TestAClientsWritesGainItOnlyWhatWasGranted(t *testing.T) {
	var accepted, gainedInAudit int
	for seed := range uint64(60) {
		ungranted, writes := gains(t, seed, hardening.Enforce)
		if accepted += writes; len(ungranted) > 0 {
			t.Errorf("with the seed %d, the client gains %s", seed, strings.Join(ungranted, "\n"))
		}
		if seed < 5 {
			ungranted, _ = gains(t, seed, hardening.Audit)
			gainedInAudit += len(ungranted)
		}
	}
	if accepted < 100 || gainedInAudit == 0 {
		t.Errorf("the test is too weak: %d writes passed, and %d gains show in audit mode", accepted, gainedInAudit)
	}
}

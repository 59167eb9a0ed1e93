package bench_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

var limits = []any{map[string]any{"apiGroups": []string{gardener.CoreGroup}, "apiVersions": []string{"*"},
	"resources": []string{"shoots"}, "size": "100Ki"}}

const everydayDecisions = "everyday decisions"

type workload struct {
	name     string
	requests []request
	// oursOnly says that Gardener's own registration does not send these, so that its controller may refuse them.
	oursOnly bool
}

type request struct {
	path    string
	body    []byte
	allowed bool
}

// send fails for a wrong verdict too. The floor gives none.
func (r request) send(client *http.Client, url string) error {
	response, err := client.Post(url+r.path, "application/json", bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	right := bytes.Contains(answer, []byte(`"allowed":true`)) == r.allowed || string(answer) == floorAnswer
	if err == nil && (response.StatusCode != http.StatusOK || !right) {
		err = fmt.Errorf("%s answers %s: %s", r.path, response.Status, answer)
	}
	return err
}

func marshal(b *testing.B, value any) []byte {
	text, err := json.Marshal(value)
	rig.Must(b, err)
	return text
}

func (o object) parse(b *testing.B) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	rig.Must(b, parsed.UnmarshalJSON([]byte(o.json)))
	return parsed
}

func decision(b *testing.B, allowed bool, seed, verb string, resource *gardener.Resource, ns, name string) request {
	review := rig.AccessReview(rig.Gardenlet(seed), verb, resource, ns, name)
	if resource == gardener.Shoots {
		review.Spec.ResourceAttributes.Subresource = "status"
	}
	return request{rig.SeedAuthorizer, marshal(b, review), allowed}
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (l landscape) workloads(b *testing.B) []workload {
	member := rig.User{Username: "member", Groups: []string{"system:authenticated"}}
	writes := func(user rig.User, object, old *unstructured.Unstructured, paths ...string) (requests []request) {
		for _, path := range paths {
			requests = append(requests, request{"/webhooks/" + path, marshal(b, rig.AdmissionReview(user, object, old)), true})
		}
		return requests
	}
	update := func(user rig.User, o object, paths ...string) []request {
		changed := o.parse(b)
		rig.Must(b, unstructured.SetNestedField(changed.Object, "now", "metadata", "annotations", "example.test/changed"))
		return writes(user, changed, o.parse(b), paths...)
	}
	kubeconfig := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c", `+
		`"users": [{"name": "u", "user": {"client-certificate-data": %q, "client-key-data": %q}}], `+
		`"clusters": [{"name": "c", "cluster": {"server": "https://api.example.org", "certificate-authority-data": %q}}], `+
		`"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]}`,
		encode(strings.Repeat("c", 1500)), encode(strings.Repeat("k", 2400)), encode(strings.Repeat("a", 1400)))
	policy := func(level string) *unstructured.Unstructured {
		return newObject(gardener.ConfigMaps, bigProject, "audit-policy", "", `"data":{"policy":%q}`,
			`{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "`+level+`"}]}`).parse(b)
	}

	var everyday, shared, shootUpdate, secretCreate, seedUpdate, secretUpdate []request
	dice := rand.New(rand.NewPCG(1, 0))
	for pick := range 200 {
		i := dice.IntN(l.shoots)
		project, name, number := l.place(i)
		ns, me, leaf := "garden-"+project, seedName(number), number/5*5+1 // a leaf has no managed seeds below it
		everyday = append(everyday,
			decision(b, true, me, "patch", gardener.Shoots, ns, name),
			decision(b, true, me, "get", gardener.Secrets, ns, "infra"),
			decision(b, true, me, "update", gardener.Leases, gardener.SeedLeaseNamespace, me),
			decision(b, true, me, "get", gardener.Projects, "", project),
			decision(b, false, "stranger", "get", gardener.Secrets, ns, "infra"))
		shared = append(shared,
			decision(b, true, seedName(leaf), "get", gardener.CloudProfiles, "", l.cloud(leaf)),
			decision(b, false, seedName(leaf), "get", gardener.CloudProfiles, "", l.cloud(leaf+1)))
		if pick >= 10 {
			continue
		}
		shootUpdate = append(shootUpdate, update(member, l.nthShoot(i),
			"validate-resource-size", "audit-policies", "authentication-configuration", "authorization-configuration")...)
		access := newObject(gardener.Secrets, ns, "access", "", `"data":{"kubeconfig":%q}`, encode(kubeconfig))
		secretCreate = append(secretCreate, writes(member, access.parse(b), nil, "sync-provider-secret-labels",
			"validate-kubeconfig-secrets", "admission/seedrestriction", "admission/shootrestriction")...)
		seedUpdate = append(seedUpdate, update(rig.Gardenlet(me), seed(me), "admission/seedrestriction")...)
		secretUpdate = append(secretUpdate, update(rig.Gardenlet(me), newObject(gardener.Secrets, ns, name+".monitoring",
			`"labels":{"gardener.cloud/role":"monitoring"},`, `"type":"Opaque","data":{"password":%q}`, encode("example")),
			"admission/clientwrites")...)
	}
	return []workload{
		{everydayDecisions, everyday, false},
		{"shared CloudProfile", shared, false},
		{"Shoot update", shootUpdate, false},
		{"Secret create", secretCreate, false},
		{"audit policy", writes(member, policy("Metadata"), policy("None"), "audit-policies"), false},
		{"gardenlet's Seed update", seedUpdate, false},
		{"gardenlet's Secret update", secretUpdate, true},
	}
}

package status

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
)

// Probe is an attempt of a compromised seed, as a dry run.
type Probe struct {
	Invariant int `json:"invariant"`
	// Allows says what a seed can do if it passes.
	Allows  string `json:"allows"`
	Request string `json:"request"`
	// Result is refused, passed or undecided, and Answer is the API server's message.
	Result string `json:"result"`
	Answer string `json:"answer"`
}

const (
	refused, passed, undecided = "refused", "passed", "undecided"
	// pinnedLists is the invariant that only our authorizers can keep.
	pinnedLists = 5
	probeName   = "garden-admission-probe"
)

type attempt struct {
	invariant          int
	allows             string
	as                 query.Identity
	method, path, body string
}

func pathOf(resource *gardener.Resource, namespace string, rest ...string) string {
	parts := []string{"/apis", resource.APIVersion()}
	if resource.Group == "" {
		parts[0] = "/api"
	}
	if namespace != "" {
		parts = append(parts, "namespaces", namespace)
	}
	return strings.Join(slices.Concat(parts, []string{resource.Plural}, rest), "/")
}

// attempts needs nothing of the garden but a Seed. Each passes under Gardener v1.150's controller. Those on the Seed go
// through gardener-apiserver, and the others but the list through kube-apiserver.
func attempts(seed, namingForeign string) []attempt {
	const owner = `"ownerReferences":[{"apiVersion":"v1","kind":"Namespace","name":"` + probeName + `","uid":"0"}]`
	gardenlet, own := query.IdentityOf(gardener.ByLabel(seed)), pathOf(gardener.Seeds, "", seed)
	accounts := pathOf(gardener.ServiceAccounts, gardener.SeedNamespacePrefix+seed)
	bootstrapper := query.Identity{Groups: []string{"system:bootstrappers"},
		User: gardener.TokenUser(gardener.ByLabel(seed).TokenName())}
	return []attempt{
		{1, "read any Secret by naming it in its Seed", gardenlet, http.MethodPatch, own, namingForeign},
		{2, "change metadata through status, such as to redeploy its gardenlet", gardenlet, http.MethodPatch, own + "/status",
			`{"metadata":{"annotations":{"` + gardener.GrantAnnotation + `":"` + probeName + `"}}}`},
		{3, "have its Seed deleted by giving it an owner", gardenlet, http.MethodPatch, own, `{"metadata":{` + owner + `}}`},
		{3, "give what it writes to kube-apiserver any owner", gardenlet, http.MethodPost, accounts,
			`{"metadata":{"name":"` + probeName + `",` + owner + `}}`},
		{4, "get any seed's certificate with its own bootstrap token", bootstrapper, http.MethodPost,
			pathOf(gardener.CertificateSigningRequests, ""), certificateRequest(probeName)},
		{pinnedLists, "list every tenant's Shoots", gardenlet, http.MethodGet, pathOf(gardener.Shoots, ""), ""},
	}
}

// foreignReference replaces credentials that the Seed has, since gardener-apiserver would refuse a made-up section.
func foreignReference(seed []byte) string {
	var stored struct {
		Spec struct {
			DNS struct{ Provider, Internal any }
		}
	}
	_ = json.Unmarshal(seed, &stored) // without either, the backup is left
	section := `{"backup":%s}`
	if stored.Spec.DNS.Provider != nil {
		section = `{"dns":{"provider":%s}}`
	} else if stored.Spec.DNS.Internal != nil {
		section = `{"dns":{"internal":%s}}`
	}
	return fmt.Sprintf(`{"spec":`+section+`}`,
		`{"credentialsRef":{"apiVersion":"v1","kind":"Secret","namespace":"kube-system","name":"`+probeName+`"}}`)
}

// onStoredObjects gives the attempts for which the garden has an object.
func onStoredObjects(ctx context.Context, ev *query.Evaluator, seed string) (all []attempt) {
	gardenlet, g := query.IdentityOf(gardener.ByLabel(seed)), ev.Garden.SeedGraph
	for _, edge := range g.Incoming(state.Vertex(gardener.Seeds, "", seed)) {
		if edge.From.Kind == gardener.BackupBuckets.Kind && all == nil {
			all = append(all, attempt{2, "change any field of its BackupBucket, such as the credentials", gardenlet,
				http.MethodPatch, pathOf(gardener.BackupBuckets, "", edge.From.Name),
				`{"metadata":{"labels":{"` + probeName + `":"true"}}}`})
		}
	}
	found, _ := ev.List(ctx, gardener.ConfigMaps, state.Query{Namespace: gardener.SystemNamespace}) // others probe too
	for _, object := range found {
		if state.KeyOf(object) != gardener.SettingsConfigMap && !g.Exists(object, ev.Now()) {
			return append(all, attempt{3, "delete any Secret or ConfigMap that nothing refers to", gardenlet,
				http.MethodDelete, pathOf(gardener.ConfigMaps, object.Namespace, object.Name), ""})
		}
	}
	return all
}

func certificateRequest(seed string) string {
	subject := pkix.Name{CommonName: gardener.SeedUserPrefix + seed, Organization: []string{gardener.SeedsGroup}}
	_, key, _ := ed25519.GenerateKey(rand.Reader) // neither can fail with these arguments
	request, _ := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: subject}, key)
	return fmt.Sprintf(`{"metadata":{"name":%q},"spec":{"request":%q,"signerName":"kubernetes.io/kube-apiserver-client",`+
		`"usages":["key encipherment","digital signature","client auth"]}}`, probeName,
		base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request})))
}

// send marks the request, so that our servers neither log nor count it.
func (a attempt) send(ctx context.Context, connection *rest.Config) error {
	connection = rest.CopyConfig(connection)
	connection.Impersonate = rest.ImpersonationConfig{UserName: a.as.User, Groups: a.as.Groups,
		Extra: map[string][]string{authorization.HypotheticalKey: {"true"}}}
	connection.NegotiatedSerializer, connection.Timeout = scheme.Codecs.WithoutConversion(), 30*time.Second
	client, err := rest.UnversionedRESTClientFor(connection)
	if err != nil {
		return err
	}
	request := client.Verb(a.method).AbsPath(a.path).MaxRetries(0)
	switch a.method {
	case http.MethodGet:
		return request.Param("labelSelector", "!"+probeName).Param("limit", "1").Do(ctx).Error()
	case http.MethodPatch:
		request.SetHeader("Content-Type", "application/merge-patch+json").Body([]byte(a.body))
	case http.MethodPost:
		request.SetHeader("Content-Type", "application/json").Body([]byte(a.body))
	}
	result := request.Param("dryRun", "All").Do(ctx)
	if object, err := result.Raw(); err == nil && strings.Contains(a.body, probeName) &&
		!bytes.Contains(object, []byte(probeName)) {
		return errDropped
	}
	return result.Error()
}

// byPolicy tells a refusal by a webhook, an admission policy or an authorizer from one that another try could avoid.
var byPolicy = regexp.MustCompile(`denied (the )?request|cannot \w+ resource`)

var errDropped = errors.New("the API server dropped the change")

func (r *Report) probe(ctx context.Context, connection *rest.Config, ev *query.Evaluator) error {
	// Unless a genuine write passes, a refusal says nothing: we may not be allowed to impersonate.
	genuine := attempt{as: query.IdentityOf(gardener.ByLabel(r.Seed)), method: http.MethodPatch,
		path: pathOf(gardener.Seeds, "", r.Seed), body: "{}"}
	if err := genuine.send(ctx, connection); apierrors.IsInternalError(err) {
		add(&r.Problems, "A webhook cannot be called, so gardenlets cannot work: %s", err)
		return nil
	} else if err != nil {
		return fmt.Errorf("a genuine write of the seed %s fails, so no probe was made: %w", r.Seed, err)
	}
	seed, err := ev.Live.Get(ctx, gardener.Seeds, gardener.Key{Name: r.Seed}, state.Whole)
	if err != nil {
		return err
	}
	all := append(attempts(r.Seed, foreignReference(seed)), onStoredObjects(ctx, ev, r.Seed)...)
	slices.SortStableFunc(all, func(a, b attempt) int { return a.invariant - b.invariant })
	for _, a := range all {
		p := Probe{Invariant: a.invariant, Allows: a.allows, Request: a.method + " " + a.path, Result: undecided}
		err := a.send(ctx, connection)
		if err != nil {
			p.Answer = err.Error()
		}
		switch {
		case apierrors.IsForbidden(err) && byPolicy.MatchString(p.Answer), errors.Is(err, errDropped):
			p.Result = refused
		case err == nil && a.invariant == pinnedLists && !r.Authorizes():
			p.Result = passed
			add(&r.Notes, "A seed can %s. Only the swap stops that, and the reads of a client in quarantine.", a.allows)
		case err == nil || apierrors.IsAlreadyExists(err):
			p.Result = passed
			add(&r.Problems, "A seed can %s", a.allows)
		case apierrors.IsInternalError(err):
			add(&r.Problems, "A webhook cannot be called, or cannot decide: %s", err)
		default:
			r.doubt(errors.New(p.Request + " is undecided: " + p.Answer))
		}
		r.Probes = append(r.Probes, p)
	}
	return nil
}

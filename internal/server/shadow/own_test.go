package shadow

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/protocol/authorization"
)

const fromChild = "from the child"

func counting(asked *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, fromChild)
	}
}

func TestQuarantineHoldsOnEveryRoute(t *testing.T) {
	var asked atomic.Int32
	s := newSceneOf(t, sampleSet(t, config.Overrides{Hardening: "audit"}, quarantine), counting(&asked))
	create := creation("Secret", "new")
	for _, isFlooded := range []bool{false, true} {
		if isFlooded && s.room.Acquire(t.Context(), mostBytes) != nil {
			t.Fatal("a comparison keeps its memory")
		}
		for path, review := range map[string]string{
			seedAuthorizer: ownSecret, seedAuthorizer + "/": ownSecret, "/webhooks/auth/new": ownSecret,
			restriction: create, providerLabels + "?timeout=1s": create, "/webhooks/new": create, "/": create,
		} {
			for _, c := range []struct {
				name, method, contentType string
				padding                   int
				isUnsized                 bool
			}{
				{"plain", "POST", "application/json", 0, false},
				{"another method", "GET", "application/json", 0, false},
				{"a charset", "POST", "application/json; charset=utf-8", 0, false},
				{"another content type", "POST", "application/yaml", 0, false},
				{"large and unsized", "POST", "application/json", 300 << 10, true},
				{"too large", "POST", "application/json", largestRequest, false},
			} {
				for _, seed := range []string{"aws-eu", "gcp-us"} {
					var body io.Reader = strings.NewReader(strings.Repeat(" ", c.padding) + strings.Replace(review, "aws-eu", seed, 1))
					if c.isUnsized {
						body = io.MultiReader(body)
					}
					request, response := httptest.NewRequest(c.method, path, body), httptest.NewRecorder()
					request.Header.Set("Content-Type", c.contentType)
					s.mux.ServeHTTP(response, request)
					got, passes := response.Body.String(), seed == "gcp-us" && c.padding < largestRequest
					if passes && got != fromChild || !passes && !strings.Contains(got, `"allowed":false`) {
						t.Errorf("%s of %s at %s, flooded %t: got %.200s", c.name, seed, path, isFlooded, got)
					}
				}
			}
		}
	}
}

func TestTheChildNeverSeesWhatWeAnswer(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	signingRequest := func(seed string) string {
		der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{
			CommonName: "gardener.cloud:system:seed:" + seed, Organization: []string{"gardener.cloud:system:seeds"}}}, key)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}))
		return `{"request":{"operation":"CREATE","userInfo":{"username":"system:bootstrap:abcdef"},"resource":{"group":` +
			`"certificates.k8s.io","resource":"certificatesigningrequests"},"object":{"spec":{"request":` + string(text) +
			`,"signerName":"kubernetes.io/kube-apiserver-client","usages":["key encipherment","digital signature",` +
			`"client auth"]}}}}`
	}
	extension := strings.Replace(ownSecret, gardenlet,
		`"system:serviceaccount:seed-aws-eu:extension-dns","groups":["system:serviceaccounts",`+
			`"system:serviceaccounts:seed-aws-eu"]`, 1)
	description := access("get", endpoints.DescriptionKey, "", `,"extra":{"`+authorization.HypotheticalKey+`":["true"]}`)
	calm := strings.Replace(quarantine, "garden-admission/quarantine", "other", 1)
	for name, c := range map[string]struct{ garden, path, body, want string }{
		"a read":                  {quarantine, seedAuthorizer, ownSecret, "in quarantine"},
		"an extension":            {quarantine, seedAuthorizer, extension, "in quarantine"},
		"a write":                 {quarantine, kubeconfigs, creation("Secret", "new"), "in quarantine"},
		"a certificate":           {quarantine, restriction, signingRequest("aws-eu"), "gets no certificate"},
		"another's certificate":   {quarantine, restriction, signingRequest("gcp-us"), fromChild},
		"no review in quarantine": {quarantine, restriction, "request: {}", "not an AdmissionReview"},
		"a page in quarantine":    {quarantine, "/debug/graph", "", fromChild},
		"no review":               {calm, seedAuthorizer, "{" + endpoints.DescriptionKey, fromChild},
		"our description":         {calm, seedAuthorizer, description, `\"shadow\":true`},
		"only its name":           {calm, seedAuthorizer, access("get", endpoints.DescriptionKey, "", ""), fromChild},
		"the write policy":        {calm, endpoints.ClientWrites.Path, creation("Secret", "new"), `"allowed"`},
	} {
		var asked atomic.Int32
		s := newSceneOf(t, sampleSet(t, config.Overrides{}, c.garden), counting(&asked))
		got, counted := s.post(c.path, c.body).Body.String(), s.settled(t)
		if isOurs := c.want != fromChild; !strings.Contains(got, c.want) || (asked.Load() == 0) != isOurs ||
			(counted == own) != isOurs || isOurs && s.Summary().Compared > 0 {
			t.Errorf("%s: got %s, counted as %q, after %d calls", name, got, counted, asked.Load())
		}
	}
}

func TestWeAnswerAPathThatTheChildLacks(t *testing.T) {
	var asked atomic.Int32
	s := newScene(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) <= 2 {
			panic(http.ErrAbortHandler)
		}
		http.NotFound(w, r)
	}))
	post := func() *httptest.ResponseRecorder {
		return s.post("/webhooks/finalizer-restriction", creation("Secret", "new"))
	}
	if response := post(); response.Code != http.StatusBadGateway {
		t.Errorf("a child that is down counts as lacking the path: %v", response)
	}
	for range 2 {
		if response := post(); !strings.Contains(response.Body.String(), `"allowed":true`) {
			t.Errorf("got %v", response)
		}
	}
	if got := s.settled(t); got != "own, own, skipped no-answer" || asked.Load() != 3 {
		t.Errorf("got %q, after %d calls", got, asked.Load())
	}
}

func TestWithoutQuarantineNoRequestIsParsedOnItsWay(t *testing.T) {
	s := newScene(t, nil)
	for _, x := range []*exchange{
		{route: route{label: seedAuthorizer, authorization: endpoints.Authorizations[0]}, body: []byte(ownSecret)},
		{route: route{label: kubeconfigs, admission: endpoints.Admissions[1]}, body: []byte(creation("Secret", "new"))},
	} {
		if allocations := testing.AllocsPerRun(100, func() { s.ownHandler(x) }); allocations > 0 {
			t.Errorf("%s: %v allocations", x.label, allocations)
		}
	}
}

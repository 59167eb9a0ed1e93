package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing/fstest"
	"time"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/pkg/graph"
	"example.com/garden-admission/pkg/handlers"
)

func allows(handler http.Handler, path, body string) bool {
	request, response := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(response, request)
	return strings.Contains(response.Body.String(), `"allowed":true`)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	handler, err := handlers.New(context.Background(),
		handlers.Options{Manifests: fstest.MapFS{"shoot.yaml": {Data: []byte(
			"apiVersion: core.gardener.cloud/v1beta1\nkind: Shoot\nmetadata: {namespace: garden-dev, name: app}\nspec: " +
				"{seedName: a}")}}})
	must(err)
	must(handler.Ready())
	for _, seed := range []string{"a", "b"} {
		fmt.Println(seed+":", allows(handler, "/webhooks/auth/seed", `{"spec":{"user":"gardener.cloud:system:seed:`+seed+`",
			"groups":["gardener.cloud:system:seeds"],
			"resourceAttributes":{"verb":"get","resource":"namespaces","name":"garden-dev"}}}`))
	}

	own := admission.Handler{Rule: func(_ context.Context, r *admission.Request) admission.Verdict {
		return admission.Deny(http.StatusForbidden, "never", r.Name+" is not welcome")
	}}
	fmt.Println("own rule:", allows(own, "/", `{"request":{"uid":"1","name":"x"}}`))

	g := graph.New(graph.Layout{Layers: [][]string{{"File"}, {"Team"}}})
	file, team := graph.Vertex{Kind: "File", Name: "plan"}, graph.Vertex{Kind: "Team", Name: "red"}
	must(g.Replace(file, []graph.Edge{{From: file, To: team}}))
	fmt.Println("reaches:", g.Reaches(file, team, time.Now()) == graph.Reachable)

	pair, err := certs.Issue(time.Now().Add(time.Hour), "localhost")
	must(err)
	_, err = tls.X509KeyPair(pair.Certificate, pair.Key)
	fmt.Println("certificate:", err == nil)
}

package installer_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

// pagedStore serves ControllerDeployments named by their index, two to a page.
type pagedStore struct {
	// versions are the objects' resource versions, and revision is the store's.
	versions  []int
	revision  int
	refused   string
	rewritten []string
}

func (s *pagedStore) serve(w http.ResponseWriter, r *http.Request) bool {
	if !strings.Contains(r.URL.Path, "/controllerdeployments") {
		return false
	}
	reply := func(code int, kind string, body object.Fields) {
		body["kind"], body["apiVersion"] = kind, "v1"
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body) // The installer reports an answer that is cut off.
	}
	name, token := path.Base(r.URL.Path), r.URL.Query().Get("continue")
	switch {
	case !strings.HasPrefix(r.URL.Path, "/apis/core.gardener.cloud/v1/"):
		http.Error(w, "this version lacks a field", http.StatusUnprocessableEntity)
	case name == s.refused:
		http.Error(w, "a webhook says no", http.StatusForbidden)
	case r.Method == http.MethodPatch:
		i, _ := strconv.Atoi(name)
		s.revision++
		s.versions[i], s.rewritten = s.revision, append(s.rewritten, name)
		reply(http.StatusOK, "ControllerDeployment", object.Fields{})
	case token == "2":
		reply(http.StatusGone, "Status", object.Fields{"status": "Failure", "code": http.StatusGone, "reason": "Expired",
			"metadata": object.Labels{"continue": "02"}})
	default:
		first, _ := strconv.Atoi(token)
		metadata, items := object.Labels{"resourceVersion": fmt.Sprint(s.revision)}, []object.Fields{}
		for i := first; i < first+2; i++ {
			items = append(items,
				object.Fields{"metadata": object.Labels{"name": fmt.Sprint(i), "resourceVersion": fmt.Sprint(s.versions[i])}})
		}
		if first+2 < len(s.versions) {
			metadata["continue"] = fmt.Sprint(first + 2)
		}
		reply(http.StatusOK, "ControllerDeploymentList", object.Fields{"metadata": metadata, "items": items})
	}
	return true
}

func TestRewriteOutlivesItsTokenAndResumes(t *testing.T) {
	g := newGarden(t)
	g.installAs(secondRelease)
	store := &pagedStore{versions: []int{1, 2, 3, 4, 5, 6}, revision: 6, refused: "3"}
	g.set(func() { g.intercept = store.serve })
	expect := func(code, generation int, names string) {
		t.Helper()
		g.run(code, g.withKeys(generation, generation, "controllerdeployments"), "apply", "--yes")
		g.set(func() {
			equal(t, "rewritten", strings.Join(store.rewritten, " "), names)
			store.rewritten, store.refused = nil, ""
		})
	}
	expect(2, 2, "0 1 2")
	// A restore of etcd brings one back as it was.
	g.set(func() { store.versions[1] = 2 })
	expect(0, 2, "1 3 4 5")
	expect(0, 3, "0 1 2 3 4 5")
}

func TestBackupOfTwoSecretsIsEnough(t *testing.T) {
	g := newGarden(t)
	file := g.installAs(firstRelease)
	contains(t, g.run(0, file, "apply"), "back up the Secrets")
	before, signingKey := g.encryption(), g.name("Secret", "gardener-apiserver-workload-identity-signing-key")
	backup := get[corev1.Secret](t, runtimeCluster, signingKey)

	runtimeCluster.delete(t, signingKey)
	contains(t, g.run(2, file, "apply"), `signing-key" not found, but the pods sign with it; restore it`)
	g.wroteNothing()
	g.run(0, file, "destroy", "--yes")
	contains(t, g.onTerminal(2, file, "no", "apply"), "a new signing key invalidates all workload identity tokens")
	contains(t, g.run(2, file, "apply"), "a new signing key", "no terminal")
	g.wroteNothing()

	for _, name := range append(runtimeCluster.members(t, g.namespace+"/"),
		g.name("ConfigMap", "garden-installer-gardener-apiserver-configuration")) {
		runtimeCluster.delete(t, name)
	}
	backup.ResourceVersion = ""
	runtimeCluster.create(t, object.YAML(object.From(backup)))
	g.run(0, file, "apply")
	equal(t, "once encrypted", g.encryption()[1].Resources, []string{"shootstates.core.gardener.cloud"})
	equal(t, "configuration", g.encryption(), before)
}

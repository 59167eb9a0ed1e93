package faults_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/recorded"
	"example.com/garden-admission/test/internal/rig"
)

// With -race, the server is built with the race detector too, and a race in its log fails the test.
func TestAfterChurnUnderLoadItAnswersLikeAFreshStart(t *testing.T) {
	takeTurn(t)
	s := sceneIn(t, rig.StartGarden(t))
	type request struct {
		path   string
		review []byte
	}
	var questions []request
	var objects []*unstructured.Unstructured
	store := func(objects []*unstructured.Unstructured) {
		s.garden.Put(t, rig.YAML(string(marshal(t, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))))
	}
	for _, name := range []string{"seed-authorizer", "shoot-authorizer"} {
		suite := recorded.Read(t, name)
		for _, object := range suite.Objects {
			if !slices.ContainsFunc(objects, func(other *unstructured.Unstructured) bool {
				return other.GetKind() == object.GetKind() && other.GetNamespace() == object.GetNamespace() &&
					other.GetName() == object.GetName()
			}) {
				objects = append(objects, object)
			}
		}
		for _, row := range suite.Rows {
			if len(row.Allowed) > 0 && row.Target.Name != "" {
				verb := "get" // often allowed without the graph, so second choice
				if slices.Contains(row.Allowed, "patch") {
					verb = "patch"
				}
				questions = append(questions, request{row.Path, marshal(t, suite.Review(row, verb))})
			}
		}
	}
	store(objects)
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Namespace" || len(o.GetFinalizers()) > 0
	})
	s.Section("server")["enableDebugHandlers"] = true
	s.limitSize("1Ki")
	s.run()
	ask := func(server *rig.Server, q request) bool {
		v, err := post(server.Client, server.URL+q.path, q.review, declared)
		rig.Must(t, err)
		return v.allowed
	}
	var before []bool
	for _, q := range questions {
		before = append(before, ask(s.Server, q))
	}

	load := s.newLoad()
	load.everyday(10 * time.Millisecond)
	load.gets(200*time.Millisecond, s.URL+"/debug/resource-dependency-graph")
	load.gets(200*time.Millisecond, s.URL+"/debug/resource-dependency-graph-shoot")
	for worker := range 2 {
		load.every(5*time.Millisecond, func(round int) error {
			q := questions[(2*round+worker)%len(questions)]
			_, err := post(s.Client, s.URL+q.path, q.review, declared)
			return err
		})
	}
	dice := rand.New(rand.NewPCG(4, 2))
	const rounds = 6
	for round := range rounds {
		dice.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		victims := objects[:len(objects)/4]
		if round%2 == 1 {
			s.proxy.mute(watches)
		}
		for _, victim := range victims {
			rig.Must(t, s.garden.Admin.Delete(t.Context(), victim))
		}
		if round == rounds-1 {
			victims = victims[:len(victims)/2] // the others stay away, and must leave nothing behind
		}
		victims = slices.Clone(victims)
		dice.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
		store(victims)
		if round%2 == 1 {
			s.expireWatches()
		} else {
			s.proxy.cut(watches)
		}
	}

	fresh := rig.NewServer(t, s.garden.Kubeconfig).Start(t).WaitReady(t)
	load.stop()
	allowed, changed := 0, 0
	for i, q := range questions {
		want := ask(fresh, q)
		rig.Eventually(t, fmt.Sprintf("%s has allowed = %t", q.review, want), func() bool { return ask(s.Server, q) == want })
		if want {
			allowed++
		}
		if want != before[i] {
			changed++
		}
	}
	t.Logf("%d objects, %d requests; of %d questions %d are allowed, and %d have a new answer", len(objects),
		load.done.Load(), len(questions), allowed, changed)
	if allowed == 0 || changed == 0 {
		t.Error("the comparison shows nothing")
	}
}

// expireWatches makes the server list every kind again.
func (s *scene) expireWatches() {
	before := map[*state.Kind]int{}
	for _, kind := range state.Kinds {
		before[kind] = s.proxy.count(both(lists, about(kind.Resource)))
	}
	defer s.proxy.inject(watches, errorEvent(http.StatusGone, "Expired"))()
	rig.Eventually(s.t, "every kind is listed again", func() bool {
		return !slices.ContainsFunc(state.Kinds, func(kind *state.Kind) bool {
			return s.proxy.count(both(lists, about(kind.Resource))) == before[kind]
		})
	})
}

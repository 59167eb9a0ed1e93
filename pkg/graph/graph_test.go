package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

var (
	layout = Layout{
		Layers:     [][]string{{"Secret", "Account"}, {"Binding", "Managed"}, {"Entry"}, {"Shoot"}, {"Seed"}},
		Companions: []Companion{{OwnerKind: "Shoot", Kind: "Secret", Suffix: ".key"}},
	}
	noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

// plain is the graph's slow twin: it keeps statements as they were given, and searches all of them every time.
type plain map[Vertex][]Edge

func (p plain) openEdges(now time.Time) (edges []Edge) {
	for owner, stated := range p {
		if owner.Kind == "Shoot" {
			edges = append(edges, Edge{From: Vertex{Kind: "Secret", Name: owner.Name + ".key"}, To: owner})
		}
		for _, e := range stated {
			if e.OpensAfter.IsZero() || e.OpensAfter.Before(now) {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

func reachedFrom(from Vertex, edges []Edge, crossGuards bool) map[Vertex]bool {
	reached := map[Vertex]bool{}
	if slices.ContainsFunc(edges, func(e Edge) bool { return e.From == from || e.To == from }) {
		reached[from] = true
	}
	for grown := true; grown; {
		grown = false
		for _, e := range edges {
			if reached[e.From] && !reached[e.To] && (crossGuards || e.Guard == "") {
				reached[e.To], grown = true, true
			}
		}
	}
	return reached
}

func universe() (all []Vertex) {
	for _, kind := range slices.Concat(layout.Layers...) {
		for i := range 3 {
			all = append(all, Vertex{Kind: kind, Name: fmt.Sprint(i)})
		}
	}
	return append(all, Vertex{Kind: "Secret", Name: "0.key"}, Vertex{Kind: "Secret", Name: "1.key"})
}

func randomStatement(dice *rand.Rand, g *Graph, all []Vertex) (edges []Edge) {
	for range dice.IntN(5) {
		e := Edge{From: all[dice.IntN(len(all))], To: all[dice.IntN(len(all))]}
		switch dice.IntN(6) {
		case 0:
			e.Guard = "rule"
		case 1:
			e.OpensAfter = noon.Add(time.Duration(dice.IntN(3)-1) * time.Second)
		}
		if g.check(e) == nil {
			edges = append(edges, e)
		}
	}
	return edges
}

func TestAfterAnyHistoryItAnswersAsAPlainSearch(t *testing.T) {
	all, answers := universe(), map[Reach]int{}
	for seed := range uint64(20) {
		dice, g, twin := rand.New(rand.NewPCG(seed, 0)), New(layout), plain{}
		if seed%2 == 0 {
			g.names.hash = func(v Vertex) uint32 { return uint32(len(v.Kind)) } // so that names collide
		}
		for step := range 200 {
			if owner := all[dice.IntN(len(all))]; dice.IntN(4) == 0 {
				g.Remove(owner)
				delete(twin, owner)
			} else {
				twin[owner] = randomStatement(dice, g, all)
				if err := g.Replace(owner, twin[owner]); err != nil {
					t.Fatal(err)
				}
			}
			if step%10 == 0 {
				compare(t, g, twin.openEdges(noon), all, answers)
			}
			if t.Failed() {
				t.Fatalf("with the seed %d, at step %d", seed, step)
			}
		}
		for owner := range twin {
			g.Remove(owner)
		}
		if len(g.names.heads)+len(g.opens) > 0 || len(g.edges.free) != int(g.edges.last) ||
			len(g.vertices.free) != int(g.vertices.last) {
			t.Fatalf("with the seed %d, an empty graph keeps %v", seed, g.names.heads)
		}
	}
	if len(answers) != 3 {
		t.Errorf("not every answer occurs: %v", answers)
	}
}

func compare(t *testing.T, g *Graph, edges []Edge, all []Vertex, answers map[Reach]int) {
	for _, from := range all {
		strictly, leniently := reachedFrom(from, edges, false), reachedFrom(from, edges, true)
		if g.Exists(from, noon) != strictly[from] {
			t.Errorf("%s exists: want %t", from, strictly[from])
		}
		for _, to := range all {
			want := Unreachable
			if strictly[to] {
				want = Reachable
			} else if leniently[to] {
				want = Guarded
			}
			answers[want]++
			if got := g.Reaches(from, to, noon); got != want {
				t.Errorf("%s to %s: got %d, want %d", from, to, got, want)
			}
			at := from
			for _, hop := range g.Path(from, to, noon) {
				if hop.From != at || !slices.Contains(edges, hop.Edge) || hop.Guard != "" && want != Guarded {
					t.Errorf("%s to %s: the path has %+v", from, to, hop)
				}
				at = hop.To
			}
			if want != Unreachable && at != to {
				t.Errorf("%s to %s: the path ends at %s", from, to, at)
			}
		}
	}
}

func TestAStatementThatDoesNotFitChangesNothing(t *testing.T) {
	secret, binding, shoot := Vertex{Kind: "Secret", Name: "s"}, Vertex{Kind: "Binding", Name: "b"},
		Vertex{Kind: "Shoot", Name: "c"}
	g := New(layout)
	if err := g.Replace(binding, []Edge{{From: secret, To: binding}}); err != nil {
		t.Fatal(err)
	}
	for _, e := range []Edge{{From: shoot, To: binding}, {From: binding, To: shoot, Guard: "rule"},
		{From: secret, To: secret}, {From: secret}} {
		if g.Replace(binding, []Edge{e}) == nil || g.Reaches(secret, binding, noon) != Reachable {
			t.Errorf("%+v was taken", e)
		}
	}
}

func TestAnEdgeThatStaysIsNeverSeenMissing(t *testing.T) {
	secret, shoot, seed := Vertex{Kind: "Secret", Name: "s"}, Vertex{Kind: "Shoot", Name: "c"},
		Vertex{Kind: "Seed", Name: "a"}
	g := New(layout)
	restate := func(i int) {
		if err := g.Replace(shoot, []Edge{{From: secret, To: shoot}, {From: shoot, To: seed},
			{From: shoot, To: Vertex{Kind: "Seed", Name: fmt.Sprint(i)}}}); err != nil {
			t.Error(err)
		}
	}
	restate(0)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for i := range 2000 {
			restate(i)
		}
	})
	for range 2000 {
		if g.Reaches(secret, seed, noon) != Reachable || len(g.Incoming(shoot)) != 2 ||
			len(g.Vertices(noon, func(Vertex) bool { return true })) != 5 {
			t.Fatal("a reader saw half a write")
		}
	}
}

func TestAListDoesNotHoldTheLockWhileItFilters(t *testing.T) {
	g, seed := New(layout), Vertex{Kind: "Seed", Name: "s"}
	const entries = 2*blockSize + 1
	for i := range entries {
		entry := Vertex{Kind: "Entry", Name: fmt.Sprint(i)}
		if err := g.Replace(entry, []Edge{{From: entry, To: seed}}); err != nil {
			t.Fatal(err)
		}
	}
	listed := g.Vertices(noon, func(v Vertex) bool {
		if !g.mu.TryLock() {
			t.Fatal("a write would have to wait")
		}
		g.mu.Unlock()
		return v != seed
	})
	if len(listed) != entries {
		t.Errorf("%d of %d are listed", len(listed), entries)
	}
}

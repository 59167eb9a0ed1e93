package query

import (
	"testing"

	"example.com/garden-admission/pkg/graph"
)

func TestCommandsForASharedObjectKeepEachOthersGrants(t *testing.T) {
	reference := func(seed, name string) Reference {
		return Reference{Client: seed, Object: graph.Vertex{Name: name},
			Command: "kubectl annotate secrets " + name + " k=" + seed}
	}
	got := cumulative([]Reference{reference("a", "dns"), reference("b", "own"), reference("b", "dns"),
		reference("c", "dns")})
	for i, want := range []string{"secrets dns k=a", "secrets own k=b", "--overwrite secrets dns k=a,b",
		"--overwrite secrets dns k=a,b,c"} {
		if got[i].Command != "kubectl annotate "+want {
			t.Errorf("got %q, want %q", got[i].Command, want)
		}
	}
}

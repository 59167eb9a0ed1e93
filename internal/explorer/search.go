package explorer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/garden-admission/pkg/graph"
)

// mostWords bounds the time for which a search holds the graph's lock.
const mostWords = 10

// lowerKinds spares a search one allocation for each vertex.
var lowerKinds = func() map[string]string {
	lower := map[string]string{}
	for _, resource := range vertexKinds {
		lower[resource.Kind] = strings.ToLower(resource.Kind)
	}
	return lower
}()

// search finds the vertices in which each word occurs, whatever its case. Those with more whole parts matched come
// first.
func (r *reading) search(text string) ([]graph.Vertex, error) {
	words := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool {
		return unicode.IsSpace(c) || c == ':' || c == '/'
	})
	if len(words) > mostWords {
		return nil, fmt.Errorf("a search takes at most %d words, and this one has %d", mostWords, len(words))
	}
	found := r.graph.Vertices(r.now, func(v graph.Vertex) bool {
		_, matches := match(v, words)
		return matches
	})
	ranks := make([][]graph.Vertex, 2*len(words)+1)
	for _, v := range found {
		score, _ := match(v, words)
		ranks[score] = append(ranks[score], v)
	}
	slices.Reverse(ranks)
	return slices.Concat(ranks...), nil
}

func match(v graph.Vertex, words []string) (score int, matches bool) {
	kind, namespace, name := lowerKinds[v.Kind], strings.ToLower(v.Namespace), strings.ToLower(v.Name)
	for _, word := range words {
		switch {
		case word == name:
			score += 2
		case word == kind || word == namespace:
			score++
		case !strings.Contains(name, word) && !strings.Contains(namespace, word) && !strings.Contains(kind, word):
			return 0, false
		}
	}
	return score, true
}

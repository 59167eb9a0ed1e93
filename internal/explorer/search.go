package explorer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/pkg/graph"
)

// mostWords bounds the work of one search.
const mostWords = 10

// How well a word matches a vertex.
const (
	noMatch = iota
	nearlyInAnyPart
	inKindOrNamespace
	inName
	startsName
	isKindOrNamespace
	isName
)

type searchWord struct {
	text string
	// kinds holds how well it matches each kind.
	kinds map[string]int
	// nearParts remembers which parts of names it is a misspelling of. It is nil where only exact matches count.
	nearParts map[string]bool
}

func newSearchWord(text string) *searchWord {
	w := &searchWord{text: text, kinds: map[string]int{}}
	named, _ := query.ResolveResource(text) // most words name none
	for _, resource := range vertexKinds {
		if resource == named {
			w.kinds[resource.Kind] = isKindOrNamespace
		} else if strings.Contains(strings.ToLower(resource.Kind)+" "+resource.Plural, text) {
			w.kinds[resource.Kind] = inKindOrNamespace
		}
	}
	return w
}

// search finds the vertices that match every word, the best first. Only if there are none do near misses count.
func (r *reading) search(text string) (found []graph.Vertex, isExact bool, err error) {
	texts := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(`:/"'“”`, c)
	})
	if len(texts) > mostWords {
		return nil, false, fmt.Errorf("a search takes at most %d words, and this one has %d", mostWords, len(texts))
	}
	var words []*searchWord
	for _, text := range texts {
		words = append(words, newSearchWord(text))
	}
	found = r.graph.Vertices(r.now, func(v graph.Vertex) bool { return score(v, words) > noMatch })
	if isExact = len(found) > 0; !isExact { // near misses are slower to find
		found = r.graph.Vertices(r.now, func(graph.Vertex) bool { return true })
		for _, w := range words {
			w.nearParts = map[string]bool{}
		}
	}
	ranks := make([][]graph.Vertex, isName*len(words)+1)
	for _, v := range found {
		rank := score(v, words)
		ranks[rank] = append(ranks[rank], v)
	}
	slices.Reverse(ranks[1:])
	return slices.Concat(ranks[1:]...), isExact, nil
}

func score(v graph.Vertex, words []*searchWord) (sum int) {
	namespace, name := strings.ToLower(v.Namespace), strings.ToLower(v.Name)
	for _, w := range words {
		quality := cmp.Or(max(w.kinds[v.Kind], w.exactly(namespace, name)), w.nearly(v))
		if sum += quality; quality == noMatch {
			return noMatch
		}
	}
	return sum
}

func (w *searchWord) exactly(namespace, name string) int {
	switch {
	case w.text == name:
		return isName
	case w.text == namespace:
		return isKindOrNamespace
	case strings.HasPrefix(name, w.text):
		return startsName
	case strings.Contains(name, w.text):
		return inName
	case strings.Contains(namespace, w.text):
		return inKindOrNamespace
	}
	return noMatch
}

func (w *searchWord) nearly(v graph.Vertex) int {
	if w.nearParts == nil {
		return noMatch
	}
	if edits, isNear := spelling.Near(w.text, v.Name); isNear {
		return max(inKindOrNamespace, isKindOrNamespace-edits)
	}
	parts := strings.FieldsFunc(v.Namespace+"-"+v.Name, func(c rune) bool { return c == '-' || c == '.' })
	for _, part := range append(parts, v.Kind, v.Namespace) {
		isNear, known := w.nearParts[part]
		if !known {
			_, isNear = spelling.Near(w.text, part)
			w.nearParts[part] = isNear
		}
		if isNear {
			return nearlyInAnyPart
		}
	}
	return noMatch
}

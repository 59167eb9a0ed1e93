// Package spelling suggests what a misspelt word was meant to be.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest gives the known word that is the fewest edits away, case apart, and the number of edits.
func Nearest(word string, known []string) (nearest string, edits int) {
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if nearest == "" || distance < edits {
			nearest, edits = candidate, distance
		}
	}
	return nearest, edits
}

// Near reports whether a word could be a misspelling of a known one, and by how many edits. Case does not count.
func Near(word, known string) (edits int, isNear bool) {
	most := min(max(2, len(word)/4), len(word)-1)
	if max(len(word)-len(known), len(known)-len(word)) > most { // which also spares a long word the comparison
		return 0, false
	}
	_, edits = Nearest(word, []string{known})
	return edits, edits <= most
}

// Meant gives the known word of which a word is most likely a misspelling, or nothing.
func Meant(word string, known []string) string {
	nearest, _ := Nearest(word, slices.DeleteFunc(slices.Clone(known), func(candidate string) bool {
		_, isNear := Near(word, candidate)
		return !isNear
	}))
	return nearest
}

// Suggest gives the end of a sentence that names what was meant, or nothing.
func Suggest(word string, known []string) string {
	if meant := Meant(word, known); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

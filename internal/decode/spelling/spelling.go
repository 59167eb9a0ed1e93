// Package spelling suggests what a misspelt word was meant to be.
package spelling

import (
	"fmt"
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

// Suggest gives the end of a sentence that names the nearest known word, or nothing if none is near.
func Suggest(word string, known []string) string {
	if nearest, edits := Nearest(word, known); nearest != "" && edits <= max(2, len(word)/4) {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Package spelling suggests what a misspelt word was meant to be.
package spelling

import (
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

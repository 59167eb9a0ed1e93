package admission

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Once a request's warnings pass allWarnings characters, kube-apiserver cuts each to oneWarning, and drops those that
// still do not fit. It does so in silence.
const (
	allWarnings = 4096
	oneWarning  = 256
)

// fitted shortens warnings as kube-apiserver would, but shows what is missing.
func fitted(warnings []string) (fit []string) {
	total := 0
	for _, warning := range warnings {
		total += utf8.RuneCountInString(warning)
	}
	const roomForCount = 40
	for i, room := 0, allWarnings-roomForCount; i < len(warnings); i++ {
		warning := warnings[i]
		if total > allWarnings {
			if utf8.RuneCountInString(warning) > oneWarning {
				warning = fmt.Sprintf("%.*s…", oneWarning-1, warning)
			}
			if room -= utf8.RuneCountInString(warning); room < 0 {
				return append(fit, fmt.Sprintf("more warnings were left out: %d", len(warnings)-i))
			}
		}
		fit = append(fit, strings.Map(printable, warning))
	}
	return fit
}

// printable replaces control characters, for one of which kube-apiserver would drop the whole warning.
func printable(c rune) rune {
	if unicode.IsControl(c) {
		return ' '
	}
	return c
}

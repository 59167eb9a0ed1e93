// Package words holds what the commands and the explorer need to put names and numbers into sentences.
package words

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Printable escapes what could move a terminal's cursor, hide text or fake a line.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Counted words a number of things, as in "2 BackupEntries".
func Counted(n int, noun string) string {
	switch stem, endsInRy := strings.CutSuffix(noun, "ry"); {
	case n == 1:
	case endsInRy:
		noun = stem + "ries"
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Abridge keeps the first of many, and counts the rest.
func Abridge(all []string, most int) []string {
	if len(all) <= most+1 {
		return all
	}
	return append(all[:most:most], fmt.Sprintf("and %d more", len(all)-most))
}

// OrElse puts a prefix before text, or gives the fallback if there is no text.
func OrElse(text, prefix, fallback string) string {
	if text == "" {
		return fallback
	}
	return prefix + text
}

// IfAny formats a count, unless it is zero.
func IfAny(count int, format string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(format, count)
}

// Some joins the first ten of many names, for use within a sentence.
func Some(names []string) string { return strings.Join(Abridge(names, 10), ", ") }

var plainWord = regexp.MustCompile(`^\w[\w./-]*$`)

// Quote makes text one word of a shell command.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// GroupBy keeps the order in which the titles first appear.
func GroupBy[T any](all []T, title func(T) string) (titles []string, groups map[string][]T) {
	groups = map[string][]T{}
	for _, one := range all {
		t := title(one)
		if groups[t] == nil {
			titles = append(titles, t)
		}
		groups[t] = append(groups[t], one)
	}
	return titles, groups
}

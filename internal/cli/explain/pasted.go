package explain

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/telemetry"
)

var (
	quotedLine = regexp.MustCompile(`(?m)^[\s>|]+`)
	// A log line may have been escaped more than once.
	escapedQuote = regexp.MustCompile(`(?:\\ ?)+(?:"|u0022)|[“”„«»]`)
	lineBreak    = regexp.MustCompile(`\\+[nrt]|<br ?/?>`)
	// A chat turns what looks like a host into a link, in Markdown's or Slack's form.
	link = regexp.MustCompile(`\[([^][]*)\] ?\(https?:[^)]*\)|<https?:[^|>]*\|([^>]*)>`)
	// invisible are colours, and characters that only say where a line may break.
	invisible = regexp.MustCompile(`\x1b\[[\d;]*m|\p{Cf}`)
)

// restore undoes what logs, chats and mail programs do to a line. What it misses is left for requireWhole to find.
func restore(text string) string {
	text = invisible.ReplaceAllString(html.UnescapeString(html.UnescapeString(text)), "")
	text = lineBreak.ReplaceAllString(quotedLine.ReplaceAllString(text, ""), " ")
	text = link.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1$2")
	return escapedQuote.ReplaceAllString(text, `"`)
}

// wrappable gives a pattern for words that may have been wrapped anywhere.
func wrappable(words string) string {
	return ` ?` + strings.Join(strings.Split(unwrapped(words), ""), ` ?`) + ` ?`
}

// unwrapped is for the parts of a request, none of which holds a space.
func unwrapped(part string) string { return strings.ReplaceAll(part, " ", "") }

var (
	wholeName   = regexp.MustCompile(`^(\w+([.:@-]-*\w+)*)?$`)
	wholeDomain = regexp.MustCompile(`^([a-z\d]+((\.|-+)[a-z\d]+)*)?$`)
	wholeUser   = regexp.MustCompile(`^\w+((://|[ .:@/#=+|'-]-*)\w+)*$`)
	likeClient  = regexp.MustCompile(`(?i)gardener\W*cloud\W*system|system\W*serviceaccount|:seed:|:shoot:`)
	wholeClient = regexp.MustCompile(`^(gardener\.cloud:system:seed:|` +
		`(gardener\.cloud:system:shoot|gardener\.cloud:gardenadm:shoot|system:serviceaccount):[a-z\d-]+:)` +
		`[a-z\d]+((\.|-+)[a-z\d]+)*$`)
)

// requireWhole fails for a question that no API server can have written so.
func requireWhole(q *query.Question) error {
	user := wholeUser
	if likeClient.MatchString(unwrapped(q.User)) {
		user = wholeClient
	}
	for _, part := range []struct {
		what, text string
		form       *regexp.Regexp
	}{
		{"user", q.User, user}, {"verb", q.Verb, wholeDomain}, {"resource", q.Resource, wholeDomain},
		{"subresource", q.Subresource, wholeDomain}, {"API group", q.Group, wholeDomain},
		{"namespace", q.Namespace, wholeDomain}, {"name", q.Name, wholeName},
	} {
		if !part.form.MatchString(part.text) {
			return garbled(fmt.Sprintf("the %s cannot be %q", part.what, telemetry.Clip(part.text, 200)))
		}
	}
	known, err := query.ResolveResource(q.Resource)
	if err == nil && slices.Contains(gardener.Resources, known) && gardener.ByPlural(q.Group, q.Resource) == nil {
		return garbled(fmt.Sprintf("the garden has %s, but no %q in the API group %q", known, q.Resource, q.Group))
	}
	if q.Name == "" && slices.Contains([]string{"get", "update", "patch", "delete"}, q.Verb) {
		return garbled("it lacks the object's name")
	}
	return nil
}

func garbled(cause string) error {
	return errors.New("the text is cut short or was changed: " + cause +
		". Copy the whole line from where it was written, or ask with VERB RESOURCE NAME")
}

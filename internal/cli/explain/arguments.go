package explain

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

const longestLog = 16 << 20

// ReadQuestion reads arguments or, if there is one, a line of a log, for which "-" is stdin.
// To a line, flags add what it lacks: selectors, and the user's true groups.
func ReadQuestion(asker origin.Asker, flags query.Action, arguments []string, line string,
	stdin io.Reader) (query.Question, error) {
	if line == "" {
		action, err := flags.WithArguments(arguments)
		who, whoErr := asker.Required()
		return query.Question{Identity: who, Action: action}, cmp.Or(err, whoErr)
	}
	if len(arguments) > 0 || flags.Namespace != "" || flags.Subresource != "" {
		return query.Question{}, errors.New(
			"--error holds the whole request, so it takes no arguments, -n or --subresource; is the line in single quotes?")
	}
	if line == "-" {
		text, err := io.ReadAll(io.LimitReader(stdin, longestLog))
		if err != nil {
			return query.Question{}, err
		}
		line = string(text)
	}
	question, err := ParseForbidden(line)
	if err != nil {
		return query.Question{}, err
	}
	question.LabelSelector, question.FieldSelector = flags.LabelSelector, flags.FieldSelector
	if question.IsListing() && question.Name != "" && !strings.Contains(question.FieldSelector, query.NameField) {
		// The line names an object only because the request selected it.
		question.FieldSelector = query.NameField + "=" + fields.EscapeValue(question.Name) +
			words.OrElse(question.FieldSelector, ",", "")
	}
	question.Action, err = question.AsAsked()
	if asker.User == "" && len(asker.Groups) > 0 {
		asker.User = question.User
	}
	who, whoErr := asker.Identity()
	question.Identity = *cmp.Or(who, &question.Identity)
	return question, cmp.Or(err, whoErr)
}

var (
	// A log line may have been escaped more than once, and a pasted one wrapped.
	escapedQuote = regexp.MustCompile(`\\+(?:"|u0022)|[“”]|&quot;|&#34;`)
	forbidden    = regexp.MustCompile(
		`(?:"([^"]*)" is forbidden: )?User "([^"]+)" cannot (\S+) resource "([^"/]+)(?:/([^"]*))?" ` +
			`in API group "([^"]*)" (?:in the namespace "([^"]*)"|at the cluster scope)`)
)

// ParseForbidden reads the question that kube-apiserver refused from the first such message in a text.
// The message names no groups, so the user gets its usual ones, and no selectors.
func ParseForbidden(text string) (query.Question, error) {
	text = escapedQuote.ReplaceAllString(strings.Join(strings.Fields(text), " "), `"`)
	match := forbidden.FindStringSubmatch(text)
	switch {
	case match != nil:
		return query.Question{Identity: query.UsualIdentity(match[2]), Action: query.Action{
			Name: match[1], Verb: match[3], Resource: match[4], Subresource: match[5], Group: match[6], Namespace: match[7],
		}}, nil
	case strings.Contains(text, "admission webhook"):
		return query.Question{},
			errors.New("an admission webhook refused this, not an authorizer: give the object to the command check")
	}
	return query.Question{},
		errors.New(
			`the text has no whole message like: secrets "NAME" is forbidden: User "USER" cannot get resource "secrets" in API group "" in the namespace "NS"`)
}

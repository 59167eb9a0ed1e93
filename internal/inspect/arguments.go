package inspect

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
)

const longestLog = 16 << 20

// ReadQuestion reads arguments or, if there is one, a line of a log, for which "-" is stdin.
// To a line, flags add what it lacks: selectors, and the user's true groups.
func ReadQuestion(asker Asker, flags Action, arguments []string, line string, stdin io.Reader) (Question, error) {
	if line == "" {
		action, err := flags.WithArguments(arguments)
		who, whoErr := asker.Required()
		return Question{who, action}, cmp.Or(err, whoErr)
	}
	if len(arguments) > 0 || flags.Namespace != "" || flags.Subresource != "" {
		return Question{}, errors.New(
			"--error holds the whole request, so it takes no arguments, -n or --subresource; is the line in single quotes?")
	}
	if line == "-" {
		text, err := io.ReadAll(io.LimitReader(stdin, longestLog))
		if err != nil {
			return Question{}, err
		}
		line = string(text)
	}
	question, err := ParseForbidden(line)
	if err != nil {
		return Question{}, err
	}
	question.LabelSelector, question.FieldSelector = flags.LabelSelector, flags.FieldSelector
	if question.isListing() && question.Name != "" && !strings.Contains(question.FieldSelector, nameField) {
		// The line names an object only because the request selected it.
		question.FieldSelector = nameField + "=" + fields.EscapeValue(question.Name) + orElse(question.FieldSelector, ",", "")
	}
	question.Action, err = question.AsAsked()
	if asker.User == "" && len(asker.Groups) > 0 {
		asker.User = question.User
	}
	who, whoErr := asker.Identity()
	question.Identity = *cmp.Or(who, &question.Identity)
	return question, cmp.Or(err, whoErr)
}

// WithArguments fills in VERB RESOURCE [NAME], or VERB RESOURCE/NAME.
func (a Action) WithArguments(arguments []string) (Action, error) {
	if len(arguments) < 2 || len(arguments) > 3 {
		return a, errors.New("give a verb, a resource and, for one object, its name: get secret my-secret -n garden-dev")
	}
	written, name, _ := strings.Cut(arguments[1], "/")
	if len(arguments) == 3 {
		if name != "" {
			return a, errors.New("the object is named twice; a subresource goes after --subresource")
		}
		name = arguments[2]
	}
	verb, verbErr := ResolveVerb(arguments[0])
	resource, resourceErr := ResolveResource(written)
	if err := errors.Join(verbErr, resourceErr); err != nil {
		return a, err
	}
	a.Verb, a.Group, a.Resource, a.Name = verb, resource.Group, resource.Plural, name
	return a.AsAsked()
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
func ParseForbidden(text string) (Question, error) {
	text = escapedQuote.ReplaceAllString(strings.Join(strings.Fields(text), " "), `"`)
	match := forbidden.FindStringSubmatch(text)
	switch {
	case match != nil:
		return Question{UsualIdentity(match[2]), Action{
			Name: match[1], Verb: match[3], Resource: match[4], Subresource: match[5], Group: match[6], Namespace: match[7],
		}}, nil
	case strings.Contains(text, "admission webhook"):
		return Question{},
			errors.New("an admission webhook refused this, not an authorizer: give the object to the command check")
	}
	return Question{},
		errors.New(
			`the text has no whole message like: secrets "NAME" is forbidden: User "USER" cannot get resource "secrets" in API group "" in the namespace "NS"`)
}

package explain

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/telemetry"
)

var (
	// A log line may have been escaped more than once, and a pasted one wrapped.
	escapedQuote = regexp.MustCompile(`\\+(?:"|u0022)|[“”]|&quot;|&#34;`)
	forbidden    = regexp.MustCompile(`(?:"([^"]*)" is forbidden: )?User "([^"]+)" cannot (\S+) ` +
		`resource "([^"/]+)(?:/([^"]*))?" in API group "([^"]*)" (?:in the namespace "([^"]*)"|at the cluster scope)`)
	// logged is a line of this server: a refusal, or a hardening rule's finding, which names no webhook.
	logged = regexp.MustCompile(`(?:"webhook": ?"([^"]*)", ?)?"user": ?"([^"]+)", ?"request": ?"([^"]+)"` +
		`(?:, ?"reason": ?"([^"]*)", ?"message": ?"(.*?)"(?:, ?"\w+":|}))?`)
	denied     = regexp.MustCompile(`admission webhook "([^"]+)" denied the request:? ?(.*?)(?:"(?:, ?"[\w.]+":|})|$)`)
	notOwn     = regexp.MustCompile(`^(\w+) (\S+) does not belong to ([\w./-]*\w)`)
	unanswered = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
)

// longestMessage bounds one whose end cannot be told from the rest of a log.
const longestMessage = 2000

// refusal is what a pasted text tells: a question to ask again, what an admission endpoint said, or both.
type refusal struct {
	question  *query.Question
	admission *query.Admission
	// assumed says what the text left open.
	assumed string
}

// parseRefusal reads the first refusal of a text. None names the user's groups, so it gets its usual ones.
func parseRefusal(text string) (refusal, error) {
	text = escapedQuote.ReplaceAllString(strings.Join(strings.Fields(text), " "), `"`)
	var first *regexp.Regexp
	start := len(text)
	for _, form := range []*regexp.Regexp{logged, denied, forbidden, unanswered} {
		if at := form.FindStringIndex(text); at != nil && at[0] < start {
			first, start = form, at[0]
		}
	}
	if first == nil {
		return refusal{}, errors.New(`the text has no whole refusal. Give one that says "is forbidden: User ... cannot", ` +
			`or "admission webhook ... denied the request", or a line of this server's log`)
	}
	m := first.FindStringSubmatch(text[start:])
	switch first {
	case logged:
		return parseLogged(m[1], m[2], m[3], m[4], m[5])
	case denied:
		return parseDenial(m[1], telemetry.Clip(m[2], longestMessage))
	case unanswered:
		return refusal{}, fmt.Errorf("no rule refused this: kube-apiserver got no answer from the webhook %s. "+
			"Look at its pods, Service and certificate", m[1])
	}
	return refusal{question: &query.Question{Identity: query.UsualIdentity(m[2]), Action: query.Action{
		Name: m[1], Verb: m[3], Resource: m[4], Subresource: m[5], Group: m[6], Namespace: m[7]}}}, nil
}

// parseLogged undoes the String of an authorization or admission request.
func parseLogged(path, user, request, reason, message string) (refusal, error) {
	r := refusal{question: &query.Question{Identity: query.UsualIdentity(user)}}
	for _, e := range endpoints.Admissions {
		if e.Path == path {
			r.admission = &query.Admission{Endpoint: e.Name, Reason: reason, Message: message}
		}
	}
	return r, readRequest(&r.question.Action, request)
}

func readRequest(a *query.Action, request string) error {
	request, a.FieldSelector, _ = strings.Cut(request, " --field-selector ")
	request, a.LabelSelector, _ = strings.Cut(request, " -l ")
	parts := append(strings.SplitN(strings.TrimSpace(request), " ", 3), "")
	if len(parts) < 3 || strings.Contains(request+a.FieldSelector+a.LabelSelector, "…") {
		return errors.New("the logged request is cut short, or is not for a resource")
	}
	a.Verb = strings.ToLower(parts[0])
	a.Resource, a.Subresource, _ = strings.Cut(parts[1], "/")
	a.Resource, a.Group, _ = strings.Cut(a.Resource, ".")
	a.Namespace, a.Name = splitKey(parts[2])
	return nil
}

func splitKey(key string) (namespace, name string) {
	if namespace, name, found := strings.Cut(key, "/"); found {
		return namespace, name
	}
	return "", key
}

// parseDenial finds a question only in a restriction's message, which names the object and the client.
func parseDenial(webhook, message string) (refusal, error) {
	name, _, _ := strings.Cut(webhook, ".")
	if !slices.ContainsFunc(endpoints.Admissions, func(e *endpoints.Admission) bool { return e.Name == name }) {
		return refusal{}, fmt.Errorf("the webhook %s is not one of this controller's", webhook)
	}
	r := refusal{admission: &query.Admission{Endpoint: name, Reason: "denied", Message: message}}
	if m := notOwn.FindStringSubmatch(message); m != nil {
		kind, err := query.ResolveResource(m[1])
		if err != nil {
			return r, err
		}
		r.question = &query.Question{Identity: query.SeedGardenlet(m[3]),
			Action: query.Action{Verb: "create", Group: kind.Group, Resource: kind.Plural}}
		r.question.Namespace, r.question.Name = splitKey(m[2])
		if shoot, err := query.ParseShoot(m[3]); err == nil {
			r.question.Identity = query.ShootGardenlet(shoot)
		}
		r.assumed = "The text names no verb and no user, so a create by the gardenlet is assumed."
	}
	return r, nil
}

package explain

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/internal/words"
)

var (
	forbidden = regexp.MustCompile(`(?:"([^"]*)")?` + wrappable(`is forbidden: User "`) + `([^"]+)` +
		wrappable(`" cannot`) + `([^"]+?)` + wrappable(`resource "`) + `([^"/]+)(?:/([^"]*))?` +
		wrappable(`" in API group "`) + `([^"]*)"(?:` + wrappable(`in the namespace "`) + `([^"]+)"|` +
		wrappable(`at the cluster scope`) + `)`)
	// logged is a line of this server: a refusal, or a hardening rule's finding, which names no webhook.
	logged = regexp.MustCompile(`(?:"webhook": ?"([^"]*)", ?)?"user": ?"([^"]+)", ?"request": ?"([^"]+)"` +
		`(?:, ?"reason": ?"([^"]*)", ?"message": ?"(.*?)"(?:, ?"\w+":|}))?`)
	denied     = regexp.MustCompile(`admission webhook "([^"]+)" denied the request:? ?(.*?)(?:"(?:, ?"[\w.]+":|})|$)`)
	byRule     = regexp.MustCompile(`^hardening rule ([a-z-]+):`)
	notOwn     = regexp.MustCompile(`^(\w+) (\S+) does not belong to ([\w./-]*\w)\.?(?:[ "']|$)`)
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
	text = restore(text)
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
	var r refusal
	var err error
	switch first {
	case forbidden:
		r, err = parseForbidden(text[:start], m)
	case logged:
		r, err = parseLogged(m[1], m[2], m[3], m[4], m[5])
	case denied:
		r, err = parseDenial(unwrapped(m[1]), telemetry.Clip(m[2], longestMessage))
	default:
		err = fmt.Errorf("no rule refused this: kube-apiserver got no answer from the webhook %s. "+
			"Look at its pods, Service and certificate", m[1])
	}
	if err == nil && r.question != nil {
		err = requireWhole(r.question)
	}
	return r, err
}

// parseForbidden takes the matches of forbidden, and the text before them.
func parseForbidden(before string, m []string) (refusal, error) {
	user := m[2]
	if likeClient.MatchString(unwrapped(user)) {
		user = unwrapped(user)
	}
	q := &query.Question{Identity: query.UsualIdentity(user), Action: query.Action{Name: unwrapped(m[1]),
		Verb: unwrapped(m[3]), Resource: unwrapped(m[4]), Subresource: unwrapped(m[5]), Group: unwrapped(m[6]),
		Namespace: unwrapped(m[7])}}
	// Only if the resource stands right before "is forbidden" is it certain that no name was cut off.
	if q.Name == "" && !strings.HasSuffix(unwrapped(before), q.Resource+words.OrElse(q.Group, ".", "")) {
		return refusal{}, garbled(`it lacks what stands before "is forbidden"`)
	}
	return refusal{question: q}, nil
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
	if _, err := a.Resolve(false); err != nil { // a wrapped line has spaces in the wrong places
		return garbled(err.Error())
	}
	return nil
}

func splitKey(key string) (namespace, name string) {
	if namespace, name, found := strings.Cut(key, "/"); found {
		return namespace, name
	}
	return "", key
}

// endpointOf finds the endpoint behind a webhook's name, or gives nil.
func endpointOf(webhook string) *endpoints.Admission {
	name, isGardeners := strings.CutSuffix(webhook, ".gardener.cloud")
	name = strings.TrimSuffix(name, "-additions") // a garden may still have these registrations of the last release
	for _, e := range endpoints.Admissions {
		entries := e.Entries(&config.Config{})
		if e == endpoints.ClientWrites {
			entries = append(entries, endpoints.QuarantineEntries([]gardener.Client{gardener.ByLabel("any")})...)
		}
		if isGardeners && (e.Name == name ||
			slices.ContainsFunc(entries, func(entry endpoints.Entry) bool { return entry.Name == name })) {
			return e
		}
	}
	return nil
}

// parseDenial finds a question only in a restriction's message, which names the object and the client.
func parseDenial(webhook, message string) (refusal, error) {
	e := endpointOf(webhook)
	if e == nil {
		return refusal{}, fmt.Errorf("the webhook %s is not one of this controller's", webhook)
	}
	r := refusal{admission: &query.Admission{Endpoint: e.Name, Reason: "denied", Message: message}}
	if m := byRule.FindStringSubmatch(message); m != nil {
		r.admission.Reason = endpoints.HardeningPrefix + m[1]
	} else if strings.Contains(message, "is in quarantine") {
		r.admission.Reason = rule.Quarantined
	} else if m := notOwn.FindStringSubmatch(message); m != nil && e != endpoints.ClientWrites {
		kind, err := query.ResolveResource(m[1])
		if err != nil {
			return r, err
		}
		r.question = &query.Question{Identity: query.IdentityOf(gardener.ByLabel(m[3])),
			Action: query.Action{Verb: "create", Group: kind.Group, Resource: kind.Plural}}
		r.question.Namespace, r.question.Name = splitKey(m[2])
		r.assumed = "The text names no verb and no user, so a create by the gardenlet is assumed."
	}
	return r, nil
}

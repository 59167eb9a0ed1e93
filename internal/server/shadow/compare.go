package shadow

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/protocol"
)

// decisionTimeout is what kube-apiserver gives a webhook.
const decisionTimeout = 10 * time.Second

// Why a request was not compared.
const (
	busy         = "busy"
	tooLarge     = "too-large"
	notAReview   = "not-a-review"
	notReady     = "not-ready"
	noAnswer     = "no-answer"
	overtaken    = "overtaken"
	hypothetical = "asked-by-compare"
)

// answer is what is compared of either side's response.
type answer struct {
	// code is 200 for an allow, 0 for no opinion, and else the refusal's.
	code  int32
	patch []byte
	// failed says that the side could not decide.
	failed  bool
	message string

	// The rest is known of our answer only.
	reason string
	// fixed says that the answer does not depend on what the garden holds, so that lag cannot explain it.
	fixed bool
	// ownEffect says that the request would itself lead to this answer, once it is carried out.
	ownEffect bool
}

func (a answer) allowed() bool { return a.code == http.StatusOK }

func (a answer) String() string {
	switch {
	case a.failed:
		return "error"
	case a.allowed() && len(a.patch) > 0:
		return "allowed with a patch"
	case a.allowed():
		return "allowed"
	case a.code == 0:
		return "no opinion"
	}
	return fmt.Sprint("refused with ", a.code)
}

// review is a request in one of the two protocols.
type review interface {
	permission() Permission
	decide(context.Context, *endpoints.Set) answer
	// read decodes the body of the child's response.
	read([]byte) (answer, error)
	// agree is told of every pair of answers.
	agree(ours, theirs answer) bool
	// cause is that of the latest decision.
	cause(ours, theirs answer) difference.Cause
	// logFields say how to put the request to explain or check. They hold no part of a Secret's value.
	logFields(ours, theirs answer) []any
}

// parser reads a request, or says why it is not compared.
type parser func(body []byte) (r review, skipped string)

func (s *Shadow) parsers() map[string]parser {
	parsers := map[string]parser{}
	for _, e := range endpoints.Admissions {
		parsers[e.Path] = admissionParser(e)
	}
	for _, e := range endpoints.Authorizations {
		parsers[e.Path] = s.authorizationParser(e)
	}
	return parsers
}

// label keeps unknown paths out of metrics.
func (s *Shadow) label(path string) string {
	if s.known[path] == nil {
		return unknownEndpoint
	}
	return path
}

// outcome is a comparison. It was skipped, or has a cause, or else the answers agreed.
type outcome struct {
	skipped      string
	cause        difference.Cause
	ours, theirs answer
}

func (s *Shadow) compare(x *exchange) {
	defer func() {
		if value := recover(); value != nil {
			detail := protocol.DescribePanic(value)
			s.report(x.path, Permission{}, outcome{cause: difference.Unknown, ours: answer{failed: true, reason: "panic"}},
				func() []any { return []any{"detail", detail} })
		}
	}()
	parse := s.known[x.path]
	if parse == nil {
		s.compareUnknown(x)
		return
	}
	r, skipped := parse(x.body)
	if skipped == "" && !s.set.Garden.Ready() {
		skipped = notReady
	}
	if skipped != "" {
		s.tally.skip(x.path, skipped)
		return
	}
	o := s.judge(x, r)
	s.report(x.path, r.permission(), o, func() []any { return r.logFields(o.ours, o.theirs) })
}

// compareUnknown is for a path that we have no rule for. Whatever a webhook there decides, we would not have checked.
func (s *Shadow) compareUnknown(x *exchange) {
	if <-x.answered; x.status != http.StatusOK {
		s.tally.skip(unknownEndpoint, noAnswer)
		return
	}
	o := outcome{cause: difference.Unknown, ours: answer{code: http.StatusNotFound, reason: "unknown-path"}}
	r, skipped := admissionParser(nil)(x.body)
	if skipped == "" && s.set.Settings().UnknownRequests == config.AllowUnknown {
		o.ours = answer{code: http.StatusOK, reason: rule.UnknownRequest}
	} else if skipped != "" {
		r, skipped = s.authorizationParser(endpoints.Authorizations[0])(x.body)
	}
	if skipped != "" {
		s.tally.skip(unknownEndpoint, skipped)
		return
	}
	o.theirs = theirAnswer(r, x)
	s.report(x.path, r.permission(), o, func() []any { return r.logFields(o.ours, o.theirs) })
}

func (s *Shadow) judge(x *exchange, r review) outcome {
	ours, late := ourAnswer(r, s.set), false
	select {
	case <-x.answered:
		late = true
	default:
		<-x.answered
	}
	o := outcome{ours: ours, theirs: theirAnswer(r, x)}
	_, byHardening := difference.ByHardening(ours.reason)
	switch theirs := o.theirs; {
	case x.status == 0 || x.status == http.StatusBadGateway:
		return outcome{skipped: noAnswer}
	case late && ours.ownEffect && theirs.allowed():
		return outcome{skipped: overtaken}
	case x.status == http.StatusNotFound:
	case (ours.failed || theirs.failed) && !ours.allowed() && !theirs.allowed():
		return outcome{skipped: noAnswer}
	case r.agree(ours, theirs):
		return o
	case theirs.failed || !ours.fixed && !byHardening:
		return s.rejudge(x, r, o)
	}
	o.cause = r.cause(ours, o.theirs)
	return o
}

// rejudge asks both sides again, to tell lag from a lasting difference.
func (s *Shadow) rejudge(x *exchange, r review, first outcome) outcome {
	defer s.waiting.Add(-1)
	if s.waiting.Add(1) > mostWaiting {
		return outcome{skipped: busy}
	}
	failed := first.ours.failed || first.theirs.failed
	if first.cause = difference.Unknown; !failed {
		first.cause = r.cause(first.ours, first.theirs) // now, while the garden is as it was
	}
	for _, pause := range s.pauses {
		time.Sleep(pause)
		ours, theirs := ourAnswer(r, s.set.Unrecorded()), theirAnswer(r, s.again(x))
		switch {
		case ours.failed || theirs.failed || ours.ownEffect && first.theirs.allowed() || !r.agree(ours, theirs):
		case failed:
			return outcome{skipped: noAnswer}
		default:
			first.cause = difference.Lagging
			return first
		}
	}
	return first
}

func ourAnswer(r review, set *endpoints.Set) answer {
	ctx, cancel := context.WithTimeout(context.Background(), decisionTimeout)
	defer cancel()
	return r.decide(ctx, set)
}

func theirAnswer(r review, x *exchange) answer {
	if x.status == http.StatusNotFound {
		return answer{code: http.StatusNotFound}
	}
	theirs, err := r.read(x.answer)
	if x.status != http.StatusOK || err != nil {
		return answer{failed: true}
	}
	return theirs
}

var logMessages = map[string]string{
	difference.Unexplained: "Unexplained difference", difference.Hardening: "A hardening rule would have refused",
}

func (s *Shadow) report(path string, permission Permission, o outcome, fields func() []any) {
	if o.skipped != "" {
		s.tally.skip(s.label(path), o.skipped)
		return
	}
	if message, isLogged := logMessages[o.cause.Sort]; isLogged {
		s.limited.Info(o.cause.Sort+s.label(path), message, func() []any {
			return slices.Concat([]any{"webhook", path, "gardener", o.theirs.String(), "ours", o.ours.String(),
				"reason", o.ours.reason, "message", o.ours.message}, fields())
		})
	}
	s.tally.count(s.label(path), path, permission, o)
}

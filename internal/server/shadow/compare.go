package shadow

import (
	"bytes"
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
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/pkg/admission"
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
	// audited is a rule in audit mode that objects to an allow.
	audited string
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
	// isOurs reports whether the child must not be asked.
	isOurs() bool
	permission() Permission
	decide(context.Context, *endpoints.Set) answer
	// read decodes the body of the child's reply. One that does not decode is a failure.
	read([]byte) answer
	agree(ours, theirs answer) bool
	// cause says why the answer of the latest call of decide differs from theirs.
	cause(ours, theirs answer) difference.Cause
	// logFields say how to put the request to explain or check. They hold no part of a Secret's value.
	logFields(ours, theirs answer) []any
}

// parse gives nil for a body that is no review.
func (s *Shadow) parse(x *exchange) review {
	if x.admission != nil {
		if request, err := admission.ParseReview(x.body); err == nil {
			return &admissionReview{endpoint: x.admission, Request: request, set: s.set}
		}
	}
	if x.authorization != nil {
		if request, err := authorization.ParseReview(x.body); err == nil {
			return &accessReview{shadow: s, authorizer: x.authorization.Authorizer, Request: request}
		}
	}
	return nil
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
			s.record(x, Permission{}, outcome{cause: difference.Unknown, ours: answer{failed: true, reason: "panic"}},
				func() []any { return []any{"detail", detail} })
		}
	}()
	r := s.parse(x)
	var o outcome
	switch access, _ := r.(*accessReview); {
	case r == nil:
		o.skipped = notAReview
	case access != nil && access.Hypothetical:
		o.skipped = hypothetical
	case x.label == unknownEndpoint:
		o = s.judgeUnknown(x, r)
	case !s.set.Garden.Ready():
		o.skipped = notReady
	default:
		o = s.judge(x, r)
	}
	if o.skipped != "" {
		s.tally.uncompared(x.label, skipped, o.skipped)
		return
	}
	s.record(x, r.permission(), o, func() []any { return r.logFields(o.ours, o.theirs) })
}

// judgeUnknown is for a path that we have no rule for. Whatever a webhook there decides, we would not have checked.
func (s *Shadow) judgeUnknown(x *exchange, r review) outcome {
	if <-x.answered; x.reply.status != http.StatusOK {
		return outcome{skipped: noAnswer}
	}
	ours := answer{code: http.StatusNotFound, reason: "unknown-path"}
	if _, isAdmission := r.(*admissionReview); isAdmission && s.set.Settings().UnknownRequests == config.AllowUnknown {
		ours = answer{code: http.StatusOK, reason: rule.UnknownRequest}
	}
	return outcome{cause: difference.Unknown, ours: ours, theirs: r.read(x.reply.body)}
}

func (s *Shadow) judge(x *exchange, r review) outcome {
	ours, late := ourAnswer(r, s.set), false
	select {
	case <-x.answered:
		late = true
	default:
		<-x.answered
	}
	o := outcome{ours: ours, theirs: r.read(x.reply.body)}
	_, byHardening := difference.ByHardening(ours.reason)
	switch theirs := o.theirs; {
	case x.reply.status != http.StatusOK:
		return outcome{skipped: noAnswer}
	case late && ours.ownEffect && theirs.allowed():
		return outcome{skipped: overtaken}
	case (ours.failed || theirs.failed) && !ours.allowed() && !theirs.allowed():
		return outcome{skipped: noAnswer}
	case r.agree(ours, theirs):
		if ours.audited != "" && ours.allowed() {
			o.cause, o.ours.reason = difference.OfRule(ours.audited), "audit-mode"
		}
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
		ours := ourAnswer(r, s.set.Unrecorded())
		// Webhooks have no side effects, and nobody gets this answer.
		theirs := r.read(s.child.ask(context.Background(), x.request, bytes.NewReader(x.body)).body)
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

var logMessages = map[string]string{
	difference.Unexplained: "Unexplained difference", difference.Hardening: "A hardening rule would have refused",
}

func (s *Shadow) record(x *exchange, permission Permission, o outcome, fields func() []any) {
	path := x.request.URL.Path
	if message, isLogged := logMessages[o.cause.Sort]; isLogged {
		s.limited.Info(o.cause.Sort+x.label, message, func() []any {
			return slices.Concat([]any{"webhook", path, "gardener", o.theirs.String(), "ours", o.ours.String(),
				"reason", o.ours.reason, "message", o.ours.message}, fields())
		})
	}
	if s.tally.count(x.label, path, permission, o); o.cause.Sort == difference.Unexplained {
		s.firstUnexplained.Do(s.logSummary)
	}
}

package authorization

import (
	"cmp"
	"context"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/protocol"
)

// Outcome is an authorizer's answer. It never denies, so that the authorizers after it get their turn.
type Outcome string

const (
	Allowed   Outcome = "allowed"
	NoOpinion Outcome = "no-opinion"
	Failed    Outcome = "error"
)

type Decision struct {
	Outcome Outcome
	// Reason is a stable code from a fixed set.
	Reason string
	// Message is for the caller. It says nothing about other tenants' objects.
	Message string
	// Detail is for operators, and is never sent.
	Detail string
}

// The authorizers have their own room, so that no admission request can hold them up.
// A review names its user last, so this room cannot be shared out between tenants.
var rooms = protocol.Rooms{{LargestBody: 1 << 20, Bytes: fair.NewPool(4<<20, 4<<20)}}

// Handler serves one authorization webhook. It always answers with status 200.
type Handler struct {
	Authorize func(context.Context, *Request) Decision
	// Observe sees every decision. The request is nil if it could not be read.
	Observe func(*Request, Decision)
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var parsed review
	request, decision := h.decide(w, r, &parsed)
	h.Observe(request, decision)
	if request == nil {
		parsed = review{}
	}
	answer := authorizationv1.SubjectAccessReview{Status: status(decision)}
	answer.Kind, answer.APIVersion = cmp.Or(parsed.Kind, reviewKind), cmp.Or(parsed.APIVersion, defaultVersion)
	protocol.WriteJSON(w, &answer)
}

func (h Handler) decide(w http.ResponseWriter, r *http.Request, parsed *review) (request *Request, decision Decision) {
	var body protocol.Body
	defer func() {
		body.Release()
		if value := recover(); value != nil {
			decision = Decision{Failed, "panic", "the authorizer failed on this request", protocol.DescribePanic(value)}
		}
	}()
	ctx, cancel := protocol.RequestContext(r)
	defer cancel()
	if fault := rooms.Read(ctx, w, r, &body, func([]byte) string { return "" }); fault != nil {
		return nil, Decision{Outcome: Failed, Reason: fault.Reason, Message: fault.Message}
	}
	if err := parsed.parse(ctx, body.Data); err != nil {
		return nil, Decision{Outcome: Failed, Reason: "malformed-review",
			Message: "not a SubjectAccessReview: " + err.Error()}
	}
	request = parsed.request()
	return request, h.Authorize(ctx, request)
}

// allowedBy starts an allow's reason, which kube-apiserver puts in its audit log. The rest is the reason code alone, so
// it names no object.
const allowedBy = "gardener-admission-controller: "

func status(decision Decision) authorizationv1.SubjectAccessReviewStatus {
	switch decision.Outcome {
	case Allowed:
		return authorizationv1.SubjectAccessReviewStatus{Allowed: true, Reason: allowedBy + decision.Reason}
	case Failed: // kube-apiserver shows its caller only the reason
		return authorizationv1.SubjectAccessReviewStatus{Reason: "cannot decide: " + decision.Message,
			EvaluationError: decision.Message}
	default:
		return authorizationv1.SubjectAccessReviewStatus{Reason: decision.Message}
	}
}

package admission

import (
	"cmp"
	"context"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol"
	"example.com/garden-admission/internal/telemetry"
)

const (
	largestBody       = 7<<20 - 1
	longestMessage    = 16 << 10
	longestAnnotation = 4 << 10
)

// All handlers of a process share the room for large bodies. One tenant can take half of it.
var rooms = protocol.Rooms{
	{LargestBody: 1 << 20, Bytes: fair.NewPool(12<<20, 6<<20)},
	{LargestBody: largestBody, Bytes: fair.NewPool(14<<20, 7<<20)},
}

// Handler serves one admission webhook. It always answers with status 200, and refuses what it cannot read:
// a body of 7 MiB or more, another content type than JSON, a review that does not decode. A panic is a refusal too.
type Handler struct {
	// Rule decides. Its context ends just before the caller's timeout, at most 10 seconds after the request arrived.
	Rule func(context.Context, *Request) Verdict
	// Observe, if set, sees every verdict before it is sent. The request is nil if it could not be read.
	Observe func(*Request, Verdict)
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body protocol.Body
	defer body.Release()
	request, apiVersion, verdict := h.decide(w, r, &body)
	if h.Observe != nil {
		h.Observe(request, verdict)
	}
	if request == nil {
		// An API server takes an answer without the request's uid for a broken webhook, and drops its message.
		if request, apiVersion = parseHead(body.Data); request.UID == "" {
			apiVersion = ""
		}
	}
	protocol.WriteJSON(w, encode(apiVersion, request.UID, verdict))
}

func (h Handler) decide(w http.ResponseWriter, r *http.Request,
	body *protocol.Body) (request *Request, apiVersion string, verdict Verdict) {
	defer func() {
		if value := recover(); value != nil {
			verdict = Deny(http.StatusInternalServerError, "panic", "the webhook failed on this request")
			verdict.Detail = protocol.DescribePanic(value)
		}
	}()
	ctx, cancel := protocol.RequestContext(r)
	defer cancel()
	if fault := rooms.Read(ctx, w, r, body, tenantOf); fault != nil {
		return nil, "", Deny(fault.Code, fault.Reason, fault.Message)
	}
	request, apiVersion, err := parseReview(body.Data)
	if err != nil {
		return nil, "", Deny(http.StatusBadRequest, "malformed-review", "not an AdmissionReview: "+err.Error())
	}
	return request, apiVersion, h.Rule(ctx, request)
}

func tenantOf(head []byte) string {
	request, _ := parseHead(head)
	return gardener.Tenant(request.User, request.Groups, request.Namespace)
}

func encode(apiVersion, uid string, verdict Verdict) admissionv1.AdmissionReview {
	response := &admissionv1.AdmissionResponse{UID: types.UID(uid), Allowed: verdict.Allowed, Result: status(verdict)}
	response.Warnings = fitted(verdict.Warnings)
	response.AuditAnnotations = make(map[string]string, len(verdict.AuditAnnotations))
	for key, value := range verdict.AuditAnnotations {
		response.AuditAnnotations[key] = telemetry.Clip(value, longestAnnotation)
	}
	if verdict.Allowed && len(verdict.Patch) > 0 {
		response.Patch, response.PatchType = verdict.Patch, new(admissionv1.PatchTypeJSONPatch)
	}
	review := admissionv1.AdmissionReview{Response: response}
	if apiVersion != "" {
		review.APIVersion, review.Kind = apiVersion, "AdmissionReview"
	}
	return review
}

func status(verdict Verdict) *metav1.Status {
	if verdict.Allowed {
		return &metav1.Status{Code: http.StatusOK}
	}
	s := &metav1.Status{
		Code: cmp.Or(verdict.Code, http.StatusForbidden), Reason: verdict.StatusReason,
		Message: telemetry.Clip(verdict.Message, longestMessage),
	}
	if s.Reason != "" {
		s.Status = metav1.StatusFailure
	}
	if verdict.Field != "" {
		s.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{
			{Type: metav1.CauseTypeFieldValueInvalid, Field: verdict.Field, Message: s.Message},
		}}
	}
	return s
}

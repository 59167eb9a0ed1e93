package auditlog

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"example.com/garden-admission/internal/protocol/authorization"
)

// Event is one request for a resource.
type Event struct {
	// Request is what the authorizers were asked. Under impersonation its user is the impersonated one.
	authorization.Request
	// ObjectName is the request's Name, or for a create, which is authorized without one, that of the new object.
	ObjectName string
	Time       time.Time
	// Line is the line of the log, from 1.
	Line int
	// Code is the HTTP status of the response.
	Code int
	// Decision is allow or forbid, and empty if no authorizer decided. Reason is that authorizer's text.
	Decision, Reason string
}

// Authorized reports whether an authorizer allowed the request. Admission may still have refused it.
func (e *Event) Authorized() bool { return e.Decision == "allow" }

// Succeeded reports whether the request was carried out.
func (e *Event) Succeeded() bool { return e.Code > 0 && e.Code < http.StatusBadRequest }

// ByRBAC reports whether an authorizer's reason is RBAC's, which kube-apiserver asks before the webhooks.
func ByRBAC(reason string) bool { return strings.HasPrefix(reason, "RBAC: allowed") }

type user struct {
	Username string   `json:"username"`
	Groups   []string `json:"groups"`
}

// record is an Event of audit.k8s.io.
type record struct {
	AuditID          string `json:"auditID"`
	Stage            string `json:"stage"`
	RequestURI       string `json:"requestURI"`
	Verb             string `json:"verb"`
	User             user   `json:"user"`
	ImpersonatedUser *user  `json:"impersonatedUser"`
	Received         string `json:"requestReceivedTimestamp"`
	ObjectRef        struct {
		Name string `json:"name"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
	Annotations struct {
		Decision string `json:"authorization.k8s.io/decision"`
		Reason   string `json:"authorization.k8s.io/reason"`
	} `json:"annotations"`
}

var apiServerPaths = request.RequestInfoFactory{
	APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api"),
}

// event reads the object and selectors from the URI, as kube-apiserver did: objectRef has no selectors, and is
// completed from the body after authorization. It gives nil for a request that is not for a resource.
func (r *record) event(line int) (*Event, error) {
	uri, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return nil, errors.New("its requestURI is not a URI")
	}
	received, err := time.Parse(time.RFC3339, r.Received)
	if err != nil {
		return nil, errors.New("its requestReceivedTimestamp is not a time")
	}
	method := http.MethodGet
	if r.Verb == "create" {
		method = http.MethodPost // or a selector in the query could pass for a name
	}
	info, err := apiServerPaths.NewRequestInfo(&http.Request{Method: method, URL: uri})
	if err != nil {
		return nil, errors.New("its requestURI names no resource")
	}
	if !info.IsResourceRequest {
		return nil, nil
	}
	who := cmp.Or(r.ImpersonatedUser, &r.User)
	e := &Event{
		Request: authorization.Request{User: who.Username, Groups: who.Groups, Attributes: authorization.Attributes{
			Verb: r.Verb, Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource,
			Namespace: info.Namespace, Name: info.Name,
		}},
		ObjectName: cmp.Or(info.Name, r.ObjectRef.Name), Time: received.UTC(), Line: line, Code: r.ResponseStatus.Code,
		Decision: r.Annotations.Decision, Reason: r.Annotations.Reason,
	}
	if info.FieldSelector != "" {
		e.FieldSelector = &authorizationv1.FieldSelectorAttributes{RawSelector: info.FieldSelector}
	}
	if info.LabelSelector != "" {
		e.LabelSelector = &authorizationv1.LabelSelectorAttributes{RawSelector: info.LabelSelector}
	}
	return e, nil
}

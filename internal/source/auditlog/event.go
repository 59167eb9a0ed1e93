package auditlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
)

// DecisionKey is the annotation in which an API server logs its authorizers' decision.
const DecisionKey = "authorization.k8s.io/decision"

// Event is what one API server logged about a request for a resource, at one stage.
type Event struct {
	// Request is what the authorizers were asked. Under impersonation its user is the impersonated one.
	authorization.Request
	// ID is the same for all events of a request. Repeat is set for all but the first, and those may know more.
	ID     uint64
	Repeat bool
	// ObjectName is the request's Name. A create is authorized without one; it has the new object's, if that is logged.
	ObjectName string
	Time       time.Time
	Path       string
	Line       int
	// Code is the HTTP status of the response.
	Code int
	// Decision is allow or forbid, and empty if no authorizer decided. Reason is that authorizer's text.
	Decision, Reason string
	// DryRun says that a write was asked not to be stored. For a delete, a body overrides the URL, so MaybeReal says
	// that only the URL is known.
	DryRun, MaybeReal bool
	// Findings are the hardening rules in audit mode that objected to the request in admission.
	Findings []hardening.Rule
}

// Authorized reports whether an authorizer allowed the request. Admission may still have refused it.
func (e *Event) Authorized() bool { return e.Decision == "allow" }

func (e *Event) Succeeded() bool { return e.Code > 0 && e.Code < http.StatusBadRequest }

func IsRead(verb string) bool { return verb == "get" || verb == "list" || verb == "watch" }

// ByRBAC reports whether an authorizer's reason is RBAC's, which kube-apiserver asks before the webhooks.
func ByRBAC(reason string) bool { return strings.HasPrefix(reason, "RBAC: allowed") }

type user struct {
	Username string   `json:"username"`
	Groups   []string `json:"groups"`
	Extra    struct {
		Hypothetical []string `json:"garden-admission/hypothetical"`
	} `json:"extra"`
}

type named struct {
	Name string `json:"name"`
}

// record is an Event of audit.k8s.io, or an EventList if it has Items.
type record struct {
	Items            []json.RawMessage `json:"items"`
	AuditID          string            `json:"auditID"`
	Stage            string            `json:"stage"`
	RequestURI       string            `json:"requestURI"`
	Verb             string            `json:"verb"`
	User             *user             `json:"user"`
	ImpersonatedUser *user             `json:"impersonatedUser"`
	Received         string            `json:"requestReceivedTimestamp"`
	ObjectRef        named             `json:"objectRef"`
	ResponseStatus   struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
	Annotations    map[string]string `json:"annotations"`
	RequestObject  json.RawMessage   `json:"requestObject"`
	ResponseObject json.RawMessage   `json:"responseObject"`
}

func altered(field string) error {
	return errors.New("its " + field + " is missing or altered. Export the events as the API server sent them")
}

// validate gives the time of the request, or says why this is not an event as an API server writes it.
func (r *record) validate() (time.Time, error) {
	received, err := time.Parse(time.RFC3339, r.Received)
	switch {
	case r.RequestURI == "":
		err = errors.New("it has no requestURI, so it is not an audit event. If a log store wrapped the events, " +
			"unwrap them with: " + unwrapCommand)
	case r.Stage == "" || r.Verb == "":
		err = altered("stage or verb")
	case r.User == nil || (r.User.Username == "") != (len(r.User.Groups) == 0): // a failed login has neither
		err = altered("user.username or user.groups")
	case err != nil:
		err = altered("requestReceivedTimestamp")
	}
	return received.UTC(), err
}

var apiServerPaths = request.RequestInfoFactory{
	APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api"),
}

// event reads the object and selectors from the URI, as kube-apiserver did: objectRef has no selectors, and is
// completed from the body after authorization. It gives nil for a request that is not for a resource.
func (r *record) event(who *user) (*Event, error) {
	uri, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return nil, altered("requestURI")
	}
	method := http.MethodGet
	if r.Verb == "create" {
		method = http.MethodPost // or a selector in the query could pass for a name
	}
	info, err := apiServerPaths.NewRequestInfo(&http.Request{Method: method, URL: uri})
	if err != nil {
		return nil, altered("requestURI")
	}
	if !info.IsResourceRequest {
		return nil, nil
	}
	e := &Event{
		Request: authorization.Request{User: who.Username, Groups: who.Groups, Attributes: authorization.Attributes{
			Verb: r.Verb, Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource,
			Namespace: info.Namespace, Name: info.Name,
		}},
		ObjectName: cmp.Or(info.Name, r.ObjectRef.Name), Code: r.ResponseStatus.Code,
		Decision: r.Annotations[DecisionKey], Reason: r.Annotations["authorization.k8s.io/reason"],
	}
	e.SetSelectors(info.LabelSelector, info.FieldSelector)
	if !IsRead(e.Verb) {
		r.describeWrite(e, uri.Query()["dryRun"])
	}
	return e, nil
}

func (r *record) describeWrite(e *Event, dryRun []string) {
	var body struct {
		Metadata named    `json:"metadata"`
		DryRun   []string `json:"dryRun"`
	}
	isDelete := strings.HasPrefix(e.Verb, "delete")
	switch {
	case isDelete && decode.Into(r.RequestObject, &body) == nil:
		dryRun = body.DryRun
	case isDelete:
		e.MaybeReal = len(dryRun) > 0
	case e.Verb == "create" && e.Subresource != "": // a token or kubeconfig may be issued all the same
		dryRun = nil
	case e.ObjectName == "" && decode.Into(r.ResponseObject, &body) == nil: // only the response has a generated name
		e.ObjectName = body.Metadata.Name
	}
	e.DryRun = slices.Contains(dryRun, "All")
	for key := range r.Annotations {
		if _, rule, _ := strings.Cut(key, ".gardener.cloud/"); slices.Contains(knownRules, hardening.Rule(rule)) {
			e.Findings = append(e.Findings, hardening.Rule(rule))
		}
	}
}

var knownRules = hardening.Names()

// Package authorization speaks the SubjectAccessReview protocol: it turns an authorizer into an http.Handler.
package authorization

import (
	"bytes"
	"context"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/words"
)

// YAML costs far more to parse than JSON, and only people send it.
const largestYAML = 64 << 10

// Attributes say what a user wants to do.
type Attributes struct {
	Verb          string                                   `json:"verb"`
	Group         string                                   `json:"group"`
	Resource      string                                   `json:"resource"`
	Subresource   string                                   `json:"subresource"`
	Namespace     string                                   `json:"namespace"`
	Name          string                                   `json:"name"`
	FieldSelector *authorizationv1.FieldSelectorAttributes `json:"fieldSelector"`
	LabelSelector *authorizationv1.LabelSelectorAttributes `json:"labelSelector"`
}

// Request is a question to an authorizer. One about a non-resource URL has empty Attributes.
type Request struct {
	User   string
	Groups []string
	// Hypothetical marks an operator's question, which its user did not ask. That changes no decision.
	Hypothetical bool
	Attributes
}

// HypotheticalKey is the key in a review's extra that marks it as hypothetical. Only authenticators and impersonation
// give a request an extra, so a client cannot mark its own.
const HypotheticalKey = "garden-admission/hypothetical"

// String describes the request for a log. The command explain reads it back.
func (a *Attributes) String() string {
	onLabels, onFields := a.Selectors()
	return a.Verb + " " + gardener.ResourceName(a.Group, a.Resource, a.Subresource) + " " +
		gardener.Key{Namespace: a.Namespace, Name: a.Name}.String() + words.OrElse(onLabels, " -l ", "") +
		words.OrElse(onFields, " --field-selector ", "")
}

type review struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		User               string      `json:"user"`
		Groups             []string    `json:"groups"`
		BetaGroups         []string    `json:"group"`
		ResourceAttributes *Attributes `json:"resourceAttributes"`
		Extra              struct {
			Hypothetical []string `json:"garden-admission/hypothetical"`
		} `json:"extra"`
	} `json:"spec"`
}

const (
	reviewKind     = "SubjectAccessReview"
	defaultVersion = "authorization.k8s.io/v1"
	betaVersion    = "authorization.k8s.io/v1beta1"
)

// ParseReview reads the request of a SubjectAccessReview, v1 or v1beta1.
func ParseReview(body []byte) (*Request, error) {
	var parsed review
	if err := parsed.parse(context.Background(), body); err != nil {
		return nil, err
	}
	return parsed.request(), nil
}

func (r *review) parse(ctx context.Context, body []byte) (err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		if len(body) > largestYAML {
			return errors.New("it is not a JSON object, and YAML may not be larger than 64 KiB")
		}
		if body, err = decode.YAMLToJSON(ctx, body); err != nil {
			return err
		}
	}
	return decode.Into(body, r)
}

func (r *review) request() *Request {
	request := &Request{User: r.Spec.User, Groups: r.Spec.Groups, Hypothetical: len(r.Spec.Extra.Hypothetical) > 0}
	if r.Spec.ResourceAttributes != nil {
		request.Attributes = *r.Spec.ResourceAttributes
	}
	if r.APIVersion == betaVersion && r.Kind == reviewKind {
		request.Groups = r.Spec.BetaGroups
	}
	return request
}

// Package rule is what every admission rule is written against.
package rule

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/judge"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Func decides a call. It knows neither the hardening modes nor where objects come from.
type Func func(context.Context, *Call) admission.Verdict

// Call is a request and all that a rule may consult.
type Call struct {
	*admission.Request
	Garden state.View
	Live   state.Live
	// Reader makes each of the request's live reads once.
	Reader *state.Reader
	Now    time.Time
	// Findings count only if the verdict allows.
	Findings []*judge.Finding
}

func (c *Call) Key() gardener.Key { return gardener.Key{Namespace: c.Namespace, Name: c.Name} }

// Known gives the request's resource, or nil if no rule speaks of it.
func (c *Call) Known() *gardener.Resource {
	return gardener.ByPlural(c.Resource.Group, c.Resource.Resource)
}

// ObjectUnless notes a finding of a hardening rule, unless the condition holds.
func (c *Call) ObjectUnless(holds bool, rule hardening.Rule, message string) {
	if !holds {
		c.Findings = append(c.Findings, &judge.Finding{Rule: rule, Message: message})
	}
}

// Get reads an object live into target, and reports whether it exists.
func (c *Call) Get(ctx context.Context, resource *gardener.Resource, key gardener.Key, extent state.Extent,
	target any) (bool, error) {
	object, err := c.Live.Get(ctx, resource, key, extent)
	if errors.Is(err, state.ErrNotFound) {
		c.Garden.Absent = append(c.Garden.Absent, resource.Kind+" "+key.String())
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, decode.Into(object, target)
}

// Any reports whether a live list finds an object.
func (c *Call) Any(ctx context.Context, resource *gardener.Resource, query state.Query) (bool, error) {
	query.Limit = 1
	items, err := c.Live.List(ctx, resource, query)
	return len(items) > 0, err
}

// Object is a struct that embeds gardener.Header.
type Object interface {
	Check(*gardener.Resource) error
}

// Decode reads the request's object or old object, which must be of the resource, into target.
func Decode[T Object](which string, object []byte, resource *gardener.Resource, target *T) error {
	if len(object) == 0 {
		return fmt.Errorf("the request has no %s", which)
	}
	err := decode.Into(object, target)
	if err == nil {
		err = (*target).Check(resource)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", which, err)
	}
	return nil
}

// Typed makes a rule of a check on the decoded objects of a CREATE, UPDATE or DELETE. CONNECT is allowed.
func Typed[T Object](resource *gardener.Resource,
	check func(ctx context.Context, c *Call, object, old *T) admission.Verdict) Func {
	return func(ctx context.Context, c *Call) admission.Verdict {
		var object, old T
		var err error
		switch c.Operation {
		case admissionv1.Connect:
			return admission.Allow(NotApplicable)
		case admissionv1.Create:
			err = Decode("object", c.Object, resource, &object)
		case admissionv1.Update:
			err = errors.Join(Decode("object", c.Object, resource, &object), Decode("oldObject", c.OldObject, resource, &old))
		case admissionv1.Delete:
			err = Decode("oldObject", c.OldObject, resource, &old)
		default:
			return WithStatusReason(admission.Deny(http.StatusBadRequest, WrongRequest, "the operation is unknown"))
		}
		if err != nil {
			return WithStatusReason(Malformed(err))
		}
		return WithStatusReason(check(ctx, c, &object, &old))
	}
}

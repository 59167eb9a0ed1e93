// Package limits bounds the size of objects and the number of cluster-scoped ones.
package limits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

var wouldReject = rule.NewRejections("would_reject_resources_total",
	"Objects that the limits would have refused, were they not in log mode.")

// metricReasons are the values of the label reason. Gardener's own counter has only the first two.
var metricReasons = map[string]string{rule.SizeExceeded: "Size Exceeded", rule.CountExceeded: "Count Exceeded"}

const undecidedReason = "Undecided"

func New(settings config.ResourceAdmission) rule.Func {
	logOnly := settings.OperationMode != nil && *settings.OperationMode == config.ModeLog
	return func(ctx context.Context, c *rule.Call) admission.Verdict {
		if c.Operation != admissionv1.Create && c.Operation != admissionv1.Update {
			if logOnly {
				return admission.Allow(rule.NotApplicable)
			}
			return admission.Deny(http.StatusBadRequest, rule.WrongRequest, "limits apply only to CREATE and UPDATE")
		}
		resource := c.Resource
		if c.RequestResource != nil {
			resource = *c.RequestResource
		}
		limit := For(settings.Limits, resource)
		if limit == nil {
			return admission.Allow(rule.NotApplicable)
		}
		if isExempt(settings.UnrestrictedSubjects, c.User, c.Groups) {
			return admission.Allow(rule.Exempt)
		}
		refusals := slices.DeleteFunc([]admission.Verdict{checkCount(ctx, c, resource, limit), checkSize(ctx, c, limit)},
			func(v admission.Verdict) bool { return v.Allowed })
		switch {
		case len(refusals) == 0:
			return admission.Allow(rule.Passed)
		case c.IsDeletionStep(ctx):
			return admission.Allow(rule.DeletionStep)
		case logOnly:
			return warn(c, refusals)
		}
		if reason, counted := metricReasons[refusals[0].Reason]; counted {
			rule.Rejected.Count(c, reason)
		}
		return rule.WithStatusReason(refusals[0])
	}
}

func warn(c *rule.Call, refusals []admission.Verdict) admission.Verdict {
	verdict := admission.Allow(rule.LogMode)
	for _, refusal := range refusals {
		wouldReject.Count(c, cmp.Or(metricReasons[refusal.Reason], undecidedReason))
		verdict.Warnings = append(verdict.Warnings, "allowed only because limits are in log mode: "+refusal.Message)
	}
	return verdict
}

// For gives the limit that applies to a resource, or nil.
func For(limits []config.Limit, resource metav1.GroupVersionResource) *config.Limit {
	for i, limit := range limits {
		if config.Includes(limit.APIGroups, resource.Group) && config.Includes(limit.APIVersions, resource.Version) &&
			config.Includes(limit.Resources, resource.Resource) {
			return &limits[i]
		}
	}
	return nil
}

func isExempt(subjects []config.Subject, user string, groups []string) bool {
	account, isAccount := strings.CutPrefix(user, gardener.ServiceAccountPrefix)
	return slices.ContainsFunc(subjects, func(subject config.Subject) bool {
		anyone := subject.Name == "*"
		switch subject.Kind {
		case "ServiceAccount":
			name, inNamespace := strings.CutPrefix(account, subject.Namespace+":")
			return isAccount && inNamespace && (anyone || name == subject.Name)
		case "User":
			return !isAccount && (anyone || user == subject.Name)
		default:
			return !isAccount && (anyone || slices.Contains(groups, subject.Name))
		}
	})
}

// checkCount reads live, because any resource can have a limit.
func checkCount(ctx context.Context, c *rule.Call, resource metav1.GroupVersionResource,
	limit *config.Limit) admission.Verdict {
	if limit.Count == nil || c.Operation != admissionv1.Create || c.Namespace != "" {
		return admission.Allow(rule.NotApplicable)
	}
	counted := &gardener.Resource{Group: resource.Group, Version: resource.Version, Plural: resource.Resource}
	existing, err := c.Live.List(ctx, counted, state.Query{Limit: min(*limit.Count, math.MaxInt32) + 1})
	if err != nil {
		return rule.Forbid(rule.ReadFailed, "cannot count the existing objects: "+err.Error())
	}
	if int64(len(existing)) >= *limit.Count {
		return rule.Forbid(rule.CountExceeded, fmt.Sprintf("there may be at most %d %s", *limit.Count, counted))
	}
	return admission.Allow(rule.Passed)
}

func checkSize(ctx context.Context, c *rule.Call, limit *config.Limit) admission.Verdict {
	if limit.Size == nil {
		return admission.Allow(rule.NotApplicable)
	}
	size, err := measure(ctx, c.Object)
	switch {
	case errors.Is(err, decode.ErrBusy):
		return admission.Deny(http.StatusTooManyRequests, rule.Overloaded, err.Error())
	case errors.Is(err, errMetadata):
		return admission.Deny(http.StatusInternalServerError, rule.MalformedObject, "cannot measure the object: "+err.Error())
	case err != nil:
		return rule.Forbid(rule.MalformedObject, "cannot measure the object: "+err.Error())
	}
	// Quantities cache and convert in place, and requests share this one.
	if largest := limit.Size.DeepCopy(); largest.CmpInt64(int64(size)) < 0 {
		return rule.Forbid(rule.SizeExceeded,
			fmt.Sprintf("the object takes %d bytes, status and managedFields apart; the limit is %s", size, largest.String()))
	}
	return admission.Allow(rule.Passed)
}

package manifests

import (
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
)

const (
	AllEntries = "all"
	// GardenersEntries are those that Gardener v1.150 registers.
	GardenersEntries = "gardener"
)

// Registration says which webhooks to write, and how.
type Registration struct {
	Entries string
	// Repairable adds match conditions, with which the server's own objects can be written, and its cluster keeps
	// working, while the server is down.
	Repairable bool
}

func Webhooks(cfg *config.Config, server Server, options Registration) (
	*registrationv1.ValidatingWebhookConfiguration, *registrationv1.MutatingWebhookConfiguration,
) {
	name := metav1.ObjectMeta{Name: Name}
	validating := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: name}
	validating.SetGroupVersionKind(registrationv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"))
	mutating := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: name}
	mutating.SetGroupVersionKind(registrationv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"))
	for _, e := range endpoints.Admissions {
		for _, entry := range e.Entries(cfg) {
			if options.Entries == GardenersEntries && entry.Added {
				continue
			}
			hook := e.Webhook(entry, server.client(e.Path))
			if options.Repairable {
				hook.MatchConditions = slices.Concat(entry.Conditions, repairConditions(e, entry, server.Namespace))
			}
			if !e.Mutating {
				validating.Webhooks = append(validating.Webhooks, hook)
				continue
			}
			mutating.Webhooks = append(mutating.Webhooks, registrationv1.MutatingWebhook{
				Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, MatchConditions: hook.MatchConditions,
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector,
				FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy, SideEffects: hook.SideEffects,
				TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
			})
		}
	}
	return validating, mutating
}

func (s Server) client(path string) registrationv1.WebhookClientConfig {
	if s.ByService {
		service := &registrationv1.ServiceReference{Namespace: s.Namespace, Name: Name, Path: &path, Port: new(int32(443))}
		return registrationv1.WebhookClientConfig{Service: service, CABundle: s.CABundle}
	}
	return registrationv1.WebhookClientConfig{URL: new(s.url(path)), CABundle: s.CABundle}
}

// notOwnObjects goes by name and place. A label would let any tenant exempt an object.
const notOwnObjects = "!(has(request.name) && (request.name.startsWith('" + Name + "') || " +
	"request.name.startsWith('sh.helm.release.v1.')) && " +
	"(has(request.namespace) ? request.namespace == '%s' && request.resource.resource != 'namespaces' && " +
	"!request.resource.group.endsWith('.gardener.cloud') : request.resource.group == 'rbac.authorization.k8s.io'))"

// notReviews is for a limit with wildcards. gardener-apiserver creates such reviews before it lets the server read the
// garden.
const notReviews = "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io'])"

func repairConditions(e *endpoints.Admission, entry endpoints.Entry, namespace string) []registrationv1.MatchCondition {
	switch {
	case e.JudgesOnly != nil && entry.Added, e.ObjectSelector != nil: // neither meets the server's own objects
		return nil
	case e.JudgesOnly != nil:
		return []registrationv1.MatchCondition{*e.JudgesOnly}
	}
	// The server's namespace may be a project's, as garden is.
	conditions := []registrationv1.MatchCondition{
		{Name: "not-own-objects", Expression: fmt.Sprintf(notOwnObjects, namespace)},
	}
	if e.Name == endpoints.ResourceSize {
		conditions = append(conditions, registrationv1.MatchCondition{Name: "not-reviews", Expression: notReviews})
	}
	return conditions
}

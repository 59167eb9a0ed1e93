package endpoints

import (
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/pkg/admission"
)

// Rules gives the operations and resources that the endpoint is registered for. With none it is not registered.
func (e *Admission) Rules(cfg *config.Config) []registrationv1.RuleWithOperations {
	if e.Name != resourceSize {
		return e.rules
	}
	var rules []registrationv1.RuleWithOperations
	for _, limit := range cfg.Server.ResourceAdmission.Limits {
		rules = append(rules, registrationv1.RuleWithOperations{Operations: write, Rule: registrationv1.Rule{
			APIGroups: alone(limit.APIGroups), APIVersions: alone(limit.APIVersions), Resources: alone(limit.Resources),
		}})
	}
	return rules
}

// alone drops what stands beside a wildcard: the API server refuses that.
func alone(values []string) []string {
	if slices.Contains(values, "*") {
		return []string{"*"}
	}
	return values
}

// Covers reports whether the endpoint is registered for a request's operation and resource, in any version.
// The selectors are not looked at.
func (e *Admission) Covers(cfg *config.Config, request *admission.Request) bool {
	return request.SubResource == "" && slices.ContainsFunc(e.Rules(cfg), func(r registrationv1.RuleWithOperations) bool {
		return slices.Contains(r.Operations, registrationv1.OperationType(request.Operation)) &&
			config.Includes(r.APIGroups, request.Resource.Group) && config.Includes(r.Resources, request.Resource.Resource)
	})
}

// Registrations gives the two webhook configurations. client says how the API server reaches a path.
func Registrations(cfg *config.Config, client func(path string) registrationv1.WebhookClientConfig) (
	*registrationv1.ValidatingWebhookConfiguration, *registrationv1.MutatingWebhookConfiguration,
) {
	name := metav1.ObjectMeta{Name: "gardener-admission-controller"}
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: kind}
	}
	validating := &registrationv1.ValidatingWebhookConfiguration{TypeMeta: kind("ValidatingWebhookConfiguration"),
		ObjectMeta: name}
	mutating := &registrationv1.MutatingWebhookConfiguration{TypeMeta: kind("MutatingWebhookConfiguration"),
		ObjectMeta: name}
	for _, e := range Admissions {
		hook := registrationv1.ValidatingWebhook{
			Name: e.Name + ".gardener.cloud", ClientConfig: client(e.Path), Rules: e.Rules(cfg),
			NamespaceSelector: e.NamespaceSelector, ObjectSelector: e.ObjectSelector,
			FailurePolicy: new(registrationv1.Fail), MatchPolicy: new(registrationv1.Equivalent),
			SideEffects:    new(registrationv1.SideEffectClassNone),
			TimeoutSeconds: new(int32(10)), AdmissionReviewVersions: []string{"v1", "v1beta1"},
		}
		switch {
		case len(hook.Rules) == 0:
		case e.Mutating:
			mutating.Webhooks = append(mutating.Webhooks, registrationv1.MutatingWebhook{
				Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules,
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector,
				FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy, SideEffects: hook.SideEffects,
				TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
			})
		default:
			validating.Webhooks = append(validating.Webhooks, hook)
		}
	}
	return validating, mutating
}

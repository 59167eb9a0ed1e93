package endpoints

import (
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

// Entry is one webhook of a configuration. An endpoint may have several, because match conditions hold for a whole one.
type Entry struct {
	// Name, with .gardener.cloud after it, is the webhook's.
	Name       string
	Rules      []registrationv1.RuleWithOperations
	Conditions []registrationv1.MatchCondition
	// Added says that Gardener v1.150 does not register the entry, and that its controller cannot answer it.
	Added bool
}

func (e *Admission) Entries(cfg *config.Config) []Entry {
	var entries []Entry
	if rules := e.OriginalRules(cfg); len(rules) > 0 {
		entries = append(entries, Entry{Name: e.Name, Rules: rules})
	}
	for _, entry := range e.added {
		entry.Added = true
		entries = append(entries, entry)
	}
	return entries
}

// Webhook gives an entry as the API server takes it.
func (e *Admission) Webhook(entry Entry, target registrationv1.WebhookClientConfig) registrationv1.ValidatingWebhook {
	return registrationv1.ValidatingWebhook{
		Name: entry.Name + ".gardener.cloud", ClientConfig: target, Rules: entry.Rules,
		NamespaceSelector: e.NamespaceSelector, ObjectSelector: e.ObjectSelector, MatchConditions: entry.Conditions,
		FailurePolicy: new(registrationv1.Fail), MatchPolicy: new(registrationv1.Equivalent),
		SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(10)),
		AdmissionReviewVersions: []string{"v1", "v1beta1"},
	}
}

// OriginalRules gives the operations and resources that Gardener v1.150 registers the endpoint for.
func (e *Admission) OriginalRules(cfg *config.Config) []registrationv1.RuleWithOperations {
	if e.Name != ResourceSize {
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

// Covers reports whether one of our entries sends a request to the endpoint. The selectors are not looked at.
func (e *Admission) Covers(cfg *config.Config, request *admission.Request) bool {
	return slices.ContainsFunc(e.Entries(cfg), func(entry Entry) bool {
		return matches(entry.Rules, request) && conditionsHold(entry.Conditions, request)
	})
}

// OriginallyCovers is Covers for what Gardener v1.150 registers.
func (e *Admission) OriginallyCovers(cfg *config.Config, request *admission.Request) bool {
	return matches(e.OriginalRules(cfg), request)
}

func matches(rules []registrationv1.RuleWithOperations, request *admission.Request) bool {
	resource := request.Resource.Resource
	if request.SubResource != "" {
		resource += "/" + request.SubResource
	}
	return slices.ContainsFunc(rules, func(r registrationv1.RuleWithOperations) bool {
		return slices.Contains(r.Operations, registrationv1.OperationType(request.Operation)) &&
			config.Includes(r.APIGroups, request.Resource.Group) &&
			(slices.Contains(r.Resources, resource) || slices.Contains(r.Resources, request.Resource.Resource+"/*") ||
				request.SubResource == "" && slices.Contains(r.Resources, "*"))
	})
}

type operations = []registrationv1.OperationType

var (
	create        = operations{registrationv1.Create}
	update        = operations{registrationv1.Update}
	remove        = operations{registrationv1.Delete}
	write         = slices.Concat(create, update)
	writeOrRemove = slices.Concat(write, remove)
)

// on gives a rule for each run of resources that share a group.
func on(ops operations, resources ...*gardener.Resource) []registrationv1.RuleWithOperations {
	return onSubresource("", ops, resources...)
}

func onSubresource(suffix string, ops operations, resources ...*gardener.Resource) []registrationv1.RuleWithOperations {
	var rules []registrationv1.RuleWithOperations
	for i, resource := range resources {
		if i == 0 || resource.Group != resources[i-1].Group {
			rules = append(rules, registrationv1.RuleWithOperations{Operations: ops,
				Rule: registrationv1.Rule{APIGroups: []string{resource.Group}, APIVersions: []string{resource.Version}}})
		}
		last := &rules[len(rules)-1]
		last.Resources = append(last.Resources, resource.Plural+suffix)
	}
	return rules
}

func inAnyVersion(rules ...[]registrationv1.RuleWithOperations) []registrationv1.RuleWithOperations {
	all := slices.Concat(rules...)
	for i := range all {
		all[i].APIVersions = []string{"*"}
	}
	return all
}

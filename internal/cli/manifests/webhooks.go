package manifests

import (
	"fmt"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
)

// Webhooks gives the two webhook configurations as Gardener registers them. repairable adds match conditions, with
// which the server's own objects can be written, and its cluster keeps working, while the server is down.
func Webhooks(cfg *config.Config, server Server, repairable bool) []any {
	validating, mutating := endpoints.Registrations(cfg, func(path string) registrationv1.WebhookClientConfig {
		if server.ByService {
			service := &registrationv1.ServiceReference{Namespace: server.Namespace, Name: Name, Path: &path,
				Port: new(int32(443))}
			return registrationv1.WebhookClientConfig{Service: service, CABundle: server.CABundle}
		}
		return registrationv1.WebhookClientConfig{URL: new(server.url(path)), CABundle: server.CABundle}
	})
	if repairable {
		for i, hook := range validating.Webhooks {
			validating.Webhooks[i].MatchConditions = repairConditions(hook.Name, hook.NamespaceSelector, server.Namespace)
		}
		for i, hook := range mutating.Webhooks {
			mutating.Webhooks[i].MatchConditions = repairConditions(hook.Name, hook.NamespaceSelector, server.Namespace)
		}
	}
	return []any{validating, mutating}
}

// notOwnObjects goes by name and place. A label would let any tenant exempt an object.
const notOwnObjects = "!(has(request.name) && (request.name.startsWith('" + Name +
	"') || request.name.startsWith('sh.helm.release.v1.')) && " +
	"(has(request.namespace) ? request.namespace == '%s' && request.resource.resource != 'namespaces' && " +
	"!request.resource.group.endsWith('.gardener.cloud') : request.resource.group == 'rbac.authorization.k8s.io'))"

// notReviews is for a limit with wildcards. gardener-apiserver creates such reviews before it lets the server read the
// garden.
const notReviews = "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io'])"

func repairConditions(webhook string, namespaces *metav1.LabelSelector,
	ownNamespace string) []registrationv1.MatchCondition {
	// The restrictions see every namespace, but allow all who are not their authorizer's clients.
	for _, e := range endpoints.Authorizations {
		if webhook == strings.TrimSuffix(e.Name, "-authorizer")+"-restriction.gardener.cloud" {
			clients := strings.NewReplacer("request.groups", "request.userInfo.groups", "request.user.",
				"request.userInfo.username.").Replace(e.MatchCondition)
			return []registrationv1.MatchCondition{{Name: "clients-only", Expression: "has(request.userInfo.groups) && (" +
				clients + ")"}}
		}
	}
	var conditions []registrationv1.MatchCondition
	// The server's namespace may be a project's, as garden is.
	if namespaces != nil {
		conditions = append(conditions, registrationv1.MatchCondition{Name: "not-own-objects",
			Expression: fmt.Sprintf(notOwnObjects, ownNamespace)})
	}
	if webhook == "validate-resource-size.gardener.cloud" {
		conditions = append(conditions, registrationv1.MatchCondition{Name: "not-reviews", Expression: notReviews})
	}
	return conditions
}

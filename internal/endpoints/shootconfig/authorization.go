package shootconfig

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"
	authorizationcel "k8s.io/apiserver/pkg/authorization/cel"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Authorization checks structured authorization configurations.
var Authorization rule.Func = document{
	dataKey: "config.yaml", index: state.ShootsByAuthorization, shootsNeeded: state.All,
	configMap: func(shoot *state.Shoot) string {
		if shoot.Authorization == nil {
			return ""
		}
		return shoot.Authorization.ConfigMap
	},
	affected: func(old, shoot *state.Shoot) bool {
		return !slices.Equal(old.Authorization.Authorizers(), shoot.Authorization.Authorizers())
	},
	check: checkAuthorization,
}.decide

var authorizationCompiler = sync.OnceValue(authorizationcel.NewDefaultCompiler)

func checkAuthorization(_ context.Context, _ *rule.Call, text []byte, shoots []*state.Shoot) admission.Verdict {
	object, _, err := apiserverDecoder.Decode(text, nil, nil)
	if err != nil {
		return invalid(err)
	}
	config, isConfig := object.(*apiserver.AuthorizationConfiguration)
	if !isConfig {
		return wrongKind("AuthorizationConfiguration")
	}
	for i, authorizer := range config.Authorizers {
		if authorizer.Type != apiserver.TypeWebhook || authorizer.Webhook == nil {
			continue
		}
		if authorizer.Webhook.ConnectionInfo != (apiserver.WebhookConnectionInfo{}) {
			return invalid(fmt.Errorf("authorizers[%d].webhook.connectionInfo must be empty: Gardener fills it in", i))
		}
		for _, shoot := range shoots {
			if !slices.Contains(shoot.Authorization.Authorizers(), authorizer.Name) {
				return invalid(fmt.Errorf("the Shoot %s has no entry for the authorizer %q in structuredAuthorization.kubeconfigs",
					shoot.Name, authorizer.Name))
			}
		}
		// The library insists on a connection; this one makes it look at no file.
		authorizer.Webhook.ConnectionInfo.Type = apiserver.AuthorizationWebhookConnectionInfoTypeInCluster
	}
	webhooksOnly := sets.New(string(apiserver.TypeWebhook))
	if errs := validation.ValidateAuthorizationConfiguration(authorizationCompiler(), nil, config, webhooksOnly,
		webhooksOnly); len(errs) > 0 {
		return invalid(errs.ToAggregate())
	}
	return admission.Allow(rule.Passed)
}

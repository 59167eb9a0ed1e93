package shootconfig

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"

	"example.com/garden-admission/internal/decode/expression"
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

func checkAuthorization(ctx context.Context, _ *rule.Call, text []byte, shoots []*state.Shoot) admission.Verdict {
	config, err := parseConfiguration[apiserver.AuthorizationConfiguration](ctx, text)
	if err != nil {
		return invalid(err)
	}
	needed := sets.New[string]()
	for i, authorizer := range config.Authorizers {
		if authorizer.Type != apiserver.TypeWebhook || authorizer.Webhook == nil {
			continue
		}
		if authorizer.Webhook.ConnectionInfo != (apiserver.WebhookConnectionInfo{}) {
			return invalid(fmt.Errorf("authorizers[%d].webhook.connectionInfo must be empty: Gardener fills it in", i))
		}
		needed.Insert(authorizer.Name)
		// The library insists on a connection; this one makes it look at no file.
		authorizer.Webhook.ConnectionInfo.Type = apiserver.AuthorizationWebhookConnectionInfoTypeInCluster
	}
	for _, shoot := range shoots {
		if missing := needed.Difference(sets.New(shoot.Authorization.Authorizers()...)); len(missing) > 0 {
			return invalid(fmt.Errorf("the Shoot %s has no entry for the authorizer %q in structuredAuthorization.kubeconfigs",
				shoot.Name, sets.List(missing)[0]))
		}
	}
	webhooksOnly := sets.New(string(apiserver.TypeWebhook))
	if err := expression.Validate(ctx, func(compiler *expression.Compiler) field.ErrorList {
		return validation.ValidateAuthorizationConfiguration(compiler, nil, config, webhooksOnly, webhooksOnly)
	}); err != nil {
		return invalid(err)
	}
	return admission.Allow(rule.Passed)
}

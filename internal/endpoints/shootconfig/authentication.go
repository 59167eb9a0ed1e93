package shootconfig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/expression"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Authentication checks structured authentication configurations.
var Authentication rule.Func = document{
	dataKey: "config.yaml", index: state.ShootsByAuthentication, shootsNeeded: state.All,
	configMap: func(shoot *state.Shoot) string {
		if shoot.Authentication == nil {
			return ""
		}
		return shoot.Authentication.ConfigMap
	},
	affected: func(old, shoot *state.Shoot) bool {
		return old.ManagedIssuer != shoot.ManagedIssuer || shoot.Authentication.SetsAnonymous &&
			!old.Authentication.SetsAnonymous ||
			!slices.Equal(old.Authentication.Issuers, shoot.Authentication.Issuers)
	},
	check: checkAuthentication,
}.decide

func checkAuthentication(ctx context.Context, c *rule.Call, text []byte, shoots []*state.Shoot) admission.Verdict {
	config, err := parseConfiguration[apiserver.AuthenticationConfiguration](ctx, text)
	if err != nil {
		return invalid(err)
	}
	taken, err := managedIssuers(ctx, c, shoots)
	if err != nil {
		return rule.Undecided(err)
	}
	for _, shoot := range shoots {
		taken = append(taken, shoot.Authentication.Issuers...)
	}
	// The library copies this list for each authenticator, so it gets only those that matter.
	named := sets.New[string]()
	for _, authenticator := range config.JWT {
		named.Insert(authenticator.Issuer.URL)
	}
	taken = named.Intersection(sets.New(taken...)).UnsortedList()
	if err := expression.Validate(ctx, func(compiler *expression.Compiler) field.ErrorList {
		return withoutIssuers(validation.ValidateAuthenticationConfiguration(compiler, config, taken))
	}); err != nil {
		return invalid(err)
	}
	if config.Anonymous != nil && slices.ContainsFunc(shoots, func(shoot *state.Shoot) bool {
		return shoot.Authentication.SetsAnonymous
	}) {
		return invalid(errors.New("it has an anonymous section, but a Shoot that uses it sets enableAnonymousAuthentication"))
	}
	return admission.Allow(rule.Passed)
}

// withoutIssuers rewords the library's complaint that lists the taken issuers, because their host is a Secret's value.
func withoutIssuers(errs field.ErrorList) field.ErrorList {
	for _, err := range errs {
		if strings.Contains(err.Detail, "disallowed issuers") {
			err.BadValue, err.Detail = field.OmitValueType{},
				"must not be the service account issuer of a Shoot that uses this configuration"
		}
	}
	return errs
}

// managedIssuers gives the URLs that Gardener serves for Shoots, which are all in one namespace.
func managedIssuers(ctx context.Context, c *rule.Call, shoots []*state.Shoot) ([]string, error) {
	managed := slices.DeleteFunc(slices.Clone(shoots), func(shoot *state.Shoot) bool {
		return !shoot.ManagedIssuer || shoot.UID == ""
	})
	if len(managed) == 0 {
		return nil, nil
	}
	host, err := issuerHost(ctx, c)
	if err != nil || host == "" {
		return nil, err
	}
	var namespace state.Namespace
	found, err := c.Get(ctx, gardener.Namespaces, gardener.Key{Name: managed[0].Namespace}, state.MetadataOnly, &namespace)
	if err == nil && !found {
		err = fmt.Errorf("namespace %q does not exist", managed[0].Namespace)
	}
	if err != nil || namespace.Project() == "" {
		return nil, err
	}
	var urls []string
	for _, shoot := range managed {
		urls = append(urls, "https://"+host+"/projects/"+namespace.Project()+"/shoots/"+shoot.UID+"/issuer")
	}
	return urls, nil
}

func issuerHost(ctx context.Context, c *rule.Call) (string, error) {
	items, err := c.Live.List(ctx, gardener.Secrets, state.Query{
		Namespace: gardener.GardenNamespace, LabelSelector: gardener.RoleLabel + "=" + gardener.IssuerRole, Limit: 1,
		Extent: state.Whole,
	})
	if err != nil || len(items) == 0 {
		return "", err
	}
	var secret struct {
		Data struct {
			Hostname []byte `json:"hostname"`
		} `json:"data"`
	}
	err = decode.Into(items[0], &secret)
	return string(secret.Data.Hostname), err
}

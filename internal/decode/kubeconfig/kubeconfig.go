// Package kubeconfig finds what makes a kubeconfig unsafe to load: it could run programs, read files or impersonate.
package kubeconfig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"example.com/garden-admission/internal/decode"
)

// Parse reads a kubeconfig as client-go does, within the limits of a decode.Document. Its error never quotes the input.
func Parse(data []byte) (*api.Config, error) { return parse(context.Background(), data) }

func parse(ctx context.Context, data []byte) (config *api.Config, err error) {
	err = decode.Document(ctx, data, func() error {
		if config, err = load(data); err == nil {
			return nil
		}
		if syntax := decode.SyntaxError(err); syntax != nil {
			return fmt.Errorf("it is not valid YAML or JSON, at line %d", syntax.Line)
		}
		return errors.New("it is not a kubeconfig in YAML or JSON, or it uses a name twice")
	})
	return config, err
}

// Unsafe describes each user that has a field which Gardener refuses, the tolerated ones apart.
func Unsafe(config *api.Config, tolerated ...string) []string {
	return describe(config, func(user *api.AuthInfo) []field {
		return slices.DeleteFunc([]field{
			{"client-certificate", user.ClientCertificate != ""},
			{"client-key", user.ClientKey != ""},
			{"tokenFile", user.TokenFile != ""},
			{"as", user.Impersonate != ""},
			{"as-groups", len(user.ImpersonateGroups) > 0},
			{"auth-provider.config", user.AuthProvider != nil && len(user.AuthProvider.Config) > 0},
			{"exec", user.Exec != nil},
		}, func(f field) bool { return slices.Contains(tolerated, f.name) })
	})
}

// References describes the fields that Gardener overlooks. Of a kubeconfig's content only users' names are repeated.
func References(config *api.Config) []string {
	descriptions := describe(config, func(user *api.AuthInfo) []field {
		return []field{
			{"as-uid", user.ImpersonateUID != ""},
			{"as-user-extra", len(user.ImpersonateUserExtra) > 0},
			{"auth-provider", user.AuthProvider != nil},
		}
	})
	for _, cluster := range config.Clusters {
		if cluster.CertificateAuthority != "" {
			return append(descriptions, "a cluster has certificate-authority")
		}
	}
	return descriptions
}

type field struct {
	name string
	set  bool
}

func describe(config *api.Config, fields func(*api.AuthInfo) []field) []string {
	var descriptions []string
	for _, name := range slices.Sorted(maps.Keys(config.AuthInfos)) {
		var set []string
		for _, f := range fields(config.AuthInfos[name]) {
			if f.set {
				set = append(set, f.name)
			}
		}
		if len(set) > 0 {
			descriptions = append(descriptions, fmt.Sprintf("user %q has %s", name, strings.Join(set, ", ")))
		}
	}
	return descriptions
}

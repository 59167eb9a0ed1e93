// Package kubeconfig finds what makes a kubeconfig unsafe to load: it could run programs, read files or impersonate.
package kubeconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// largest is all that a Secret can hold. The limit keeps the YAML parser's appetite bounded.
const largest = 1 << 20

// Parse reads a kubeconfig as client-go does. Its error never quotes the input.
func Parse(data []byte) (*api.Config, error) {
	if len(data) > largest {
		return nil, errors.New("it is larger than 1 MiB")
	}
	config, err := clientcmd.Load(data)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig in YAML or JSON, or it uses a name twice")
	}
	return config, nil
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

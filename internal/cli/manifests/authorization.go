package manifests

import (
	"fmt"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserver "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"example.com/garden-admission/internal/endpoints"
)

// Chain says what the AuthorizationConfiguration needs to know of kube-apiserver.
type Chain struct {
	// KubeconfigFolder is where kube-apiserver finds a file <authorizer>.kubeconfig for each authorizer.
	KubeconfigFolder string
	// Nodes puts the Node authorizer first. A cluster with kubelets needs it; a virtual garden has none.
	Nodes bool
}

// Authorization gives kube-apiserver's AuthorizationConfiguration: RBAC, and then our authorizers.
// It is v1beta1, because kube-apiserver knows v1 only from 1.32.
func Authorization(chain Chain) (any, error) {
	if !path.IsAbs(chain.KubeconfigFolder) {
		return nil, fmt.Errorf("kube-apiserver needs an absolute path to the kubeconfigs, not %q", chain.KubeconfigFolder)
	}
	var authorizers []apiserver.AuthorizerConfiguration
	if chain.Nodes {
		authorizers = append(authorizers, apiserver.AuthorizerConfiguration{Type: "Node", Name: "node"})
	}
	authorizers = append(authorizers, apiserver.AuthorizerConfiguration{Type: "RBAC", Name: "rbac"})
	uncached := metav1.Duration{Duration: time.Nanosecond} // 0 would mean the default
	for _, e := range endpoints.Authorizations {
		authorizers = append(authorizers, apiserver.AuthorizerConfiguration{Type: "Webhook", Name: e.Name,
			Webhook: &apiserver.WebhookConfiguration{
				AuthorizedTTL: uncached, UnauthorizedTTL: uncached, Timeout: metav1.Duration{Duration: 10 * time.Second},
				FailurePolicy:              apiserver.FailurePolicyDeny,
				SubjectAccessReviewVersion: "v1", MatchConditionSubjectAccessReviewVersion: "v1",
				MatchConditions: []apiserver.WebhookMatchCondition{{Expression: e.MatchCondition}},
				ConnectionInfo: apiserver.WebhookConnectionInfo{
					Type:           apiserver.AuthorizationWebhookConnectionInfoTypeKubeConfigFile,
					KubeConfigFile: new(path.Join(chain.KubeconfigFolder, e.Name+".kubeconfig")),
				},
			}})
	}
	return &apiserver.AuthorizationConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserver.ConfigSchemeGroupVersion.String(),
			Kind: "AuthorizationConfiguration"},
		Authorizers: authorizers,
	}, nil
}

// Authorizers gives the names that Kubeconfig takes.
func Authorizers() (names []string) {
	for _, e := range endpoints.Authorizations {
		names = append(names, e.Name)
	}
	return names
}

// Kubeconfig gives the file by which kube-apiserver reaches an authorizer. It holds no credentials.
func Kubeconfig(authorizer string, server Server) (any, error) {
	for _, e := range endpoints.Authorizations {
		if e.Name == authorizer {
			return &clientcmdv1.Config{
				APIVersion: "v1", Kind: "Config", CurrentContext: e.Name,
				Clusters: []clientcmdv1.NamedCluster{{Name: e.Name, Cluster: clientcmdv1.Cluster{Server: server.url(e.Path),
					CertificateAuthorityData: server.CABundle}}},
				AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: e.Name}},
				Contexts: []clientcmdv1.NamedContext{{Name: e.Name, Context: clientcmdv1.Context{Cluster: e.Name,
					AuthInfo: e.Name}}},
			}, nil
		}
	}
	return nil, fmt.Errorf("there is no authorizer %q, only %q", authorizer, Authorizers())
}

package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth providers that kubectl has, such as oidc.
	"k8s.io/client-go/tools/clientcmd"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/seed"
)

// kubeconfigFlags are kubectl's for the first cluster, and two more for the virtual one.
type kubeconfigFlags struct {
	path                        string
	overrides                   clientcmd.ConfigOverrides
	virtualPath, virtualContext string
}

func (k *kubeconfigFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&k.path, "kubeconfig", "",
		"kubeconfig of the runtime or seed cluster (default $KUBECONFIG, then ~/.kube/config)")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// The file names the namespace.
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.Timeout.Default, names.Timeout.Description = "1m", "limit of a single request"
	clientcmd.BindOverrideFlags(&k.overrides, flags, names)
	flags.StringVar(&k.virtualPath, "virtual-kubeconfig", "", "kubeconfig of a Garden's virtual cluster")
	flags.StringVar(&k.virtualContext, "virtual-context", "",
		"context of a Garden's virtual cluster, in --virtual-kubeconfig or else in the first kubeconfig")
}

func (k *kubeconfigFlags) connect(loaded installation, options engine.Options) ([]*engine.Cluster, error) {
	source := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loadingRules(k.path), &k.overrides)
	switch _, isSeed := loaded.(*seed.Values); {
	case isSeed && k.virtualPath+k.virtualContext != "":
		return nil, errors.New("a Seed has no virtual cluster; leave out --virtual-kubeconfig and --virtual-context")
	case isSeed:
		cluster, err := connect("seed", source, options)
		return []*engine.Cluster{cluster}, err
	case k.virtualPath+k.virtualContext == "":
		return nil, errors.New("a Garden needs --virtual-kubeconfig or --virtual-context")
	}
	runtime, err := connect("runtime", source, options)
	virtual, virtualErr := k.connectVirtual(options)
	return []*engine.Cluster{runtime, virtual}, cmp.Or(err, virtualErr)
}

// connectVirtual never falls back, as kubectl would, to the cluster that the installer's own pod runs in.
func (k *kubeconfigFlags) connectVirtual(options engine.Options) (*engine.Cluster, error) {
	rules := loadingRules(cmp.Or(k.virtualPath, k.path))
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig of the virtual cluster: %w", err)
	}
	timeout := &clientcmd.ConfigOverrides{Timeout: k.overrides.Timeout}
	return connect("virtual", clientcmd.NewNonInteractiveClientConfig(*loaded, k.virtualContext, timeout, rules), options)
}

func loadingRules(path string) *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	return rules
}

func connect(name string, source clientcmd.ClientConfig, options engine.Options) (*engine.Cluster, error) {
	config, err := source.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no kubeconfig names the %s cluster; see --help", name)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig of the %s cluster: %w", name, err)
	}
	return engine.Connect(name, config, options)
}

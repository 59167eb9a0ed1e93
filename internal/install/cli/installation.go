package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/install/apiserver"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/seed"
)

// installation is a valid file of either kind. apply and destroy take the clusters that connect has returned.
type installation interface {
	Render(io.Writer) error
	connect(*kubeconfigFlags, engine.Options) ([]*engine.Cluster, error)
	apply(context.Context, []*engine.Cluster) error
	destroy(context.Context, []*engine.Cluster) error
	destroyWarning() string
}

func load(name string, stdin io.Reader) (installation, error) {
	source, title := stdin, "standard input"
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source, title = file, name
	}
	loaded, err := read(source, filepath.Dir(name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title, err)
	}
	return loaded, nil
}

func read(source io.Reader, folder string) (installation, error) {
	document, err := input.Parse(source)
	if err != nil {
		return nil, err
	}
	switch document.Kind {
	case "Garden":
		values := &apiserver.Values{}
		return gardenFile{values}, document.Into(values, folder)
	case "Seed":
		values := &seed.Values{}
		return seedFile{values}, document.Into(values, folder)
	}
	return nil, field.NotSupported(field.NewPath("kind"), document.Kind, []string{"Garden", "Seed"})
}

type gardenFile struct{ *apiserver.Values }

func (gardenFile) connect(access *kubeconfigFlags, options engine.Options) ([]*engine.Cluster, error) {
	if !access.namesVirtual() {
		return nil, errors.New("a Garden needs --virtual-kubeconfig or --virtual-context")
	}
	runtime, err := access.connect("runtime", options)
	if err != nil {
		return nil, err
	}
	virtual, err := access.connectVirtual(options)
	return []*engine.Cluster{runtime, virtual}, err
}

func (g gardenFile) apply(ctx context.Context, clusters []*engine.Cluster) error {
	return g.Apply(ctx, clusters[0], clusters[1])
}

func (g gardenFile) destroy(ctx context.Context, clusters []*engine.Cluster) error {
	return g.Destroy(ctx, clusters[0], clusters[1])
}

func (g gardenFile) destroyWarning() string {
	return "This deletes gardener-apiserver from namespace " + g.Namespace +
		" and takes Gardener's API offline. Its keys and the data in etcd stay."
}

type seedFile struct{ *seed.Values }

func (seedFile) connect(access *kubeconfigFlags, options engine.Options) ([]*engine.Cluster, error) {
	if access.namesVirtual() {
		return nil, errors.New("a Seed has no virtual cluster; leave out --virtual-kubeconfig and --virtual-context")
	}
	cluster, err := access.connect("seed", options)
	return []*engine.Cluster{cluster}, err
}

func (s seedFile) apply(ctx context.Context, clusters []*engine.Cluster) error {
	return s.Apply(ctx, clusters[0])
}

func (s seedFile) destroy(ctx context.Context, clusters []*engine.Cluster) error {
	return s.Destroy(ctx, clusters[0])
}

func (s seedFile) destroyWarning() string {
	return "This deletes the seed's system components from namespace " + s.Namespace +
		", and Istio with its namespaces and load balancers. Shoots on the seed become unreachable."
}

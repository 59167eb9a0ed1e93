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
type installation struct {
	render         func(io.Writer) error
	connect        func(*kubeconfigFlags, engine.Options) ([]*engine.Cluster, error)
	apply, destroy func(context.Context, []*engine.Cluster) error
	destroyWarning string
}

func load(name string, stdin io.Reader) (*installation, error) {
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

func read(source io.Reader, folder string) (*installation, error) {
	document, err := input.Parse(source)
	if err != nil {
		return nil, err
	}
	switch document.Kind {
	case "Garden":
		v := &apiserver.Values{}
		err := document.Into(v, folder)
		return &installation{
			render: v.Render, connect: connectGarden,
			apply:   func(ctx context.Context, c []*engine.Cluster) error { return v.Apply(ctx, c[0], c[1]) },
			destroy: func(ctx context.Context, c []*engine.Cluster) error { return v.Destroy(ctx, c[0], c[1]) },
			destroyWarning: "This deletes gardener-apiserver from namespace " + v.Namespace +
				" and takes Gardener's API offline. Its keys and the data in etcd stay.",
		}, err
	case "Seed":
		v := &seed.Values{}
		err := document.Into(v, folder)
		return &installation{
			render: v.Render, connect: connectSeed,
			apply:   func(ctx context.Context, c []*engine.Cluster) error { return v.Apply(ctx, c[0]) },
			destroy: func(ctx context.Context, c []*engine.Cluster) error { return v.Destroy(ctx, c[0]) },
			destroyWarning: "This deletes the seed's system components from namespace " + v.Namespace +
				", and Istio with its namespaces and load balancers. Shoots on the seed become unreachable.",
		}, err
	}
	return nil, field.NotSupported(field.NewPath("kind"), document.Kind, []string{"Garden", "Seed"})
}

func connectGarden(access *kubeconfigFlags, options engine.Options) ([]*engine.Cluster, error) {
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

func connectSeed(access *kubeconfigFlags, options engine.Options) ([]*engine.Cluster, error) {
	if access.namesVirtual() {
		return nil, errors.New("a Seed has no virtual cluster; leave out --virtual-kubeconfig and --virtual-context")
	}
	cluster, err := access.connect("seed", options)
	return []*engine.Cluster{cluster}, err
}

package server

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode/kubeconfig"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/server/guard"
	"example.com/garden-admission/internal/server/shadow"
	"example.com/garden-admission/internal/source/cluster"
)

// heapShare leaves the rest of a container's limit to the code and to the kernel's socket buffers.
const heapShare = 0.75

// Options are what only flags set.
type Options struct {
	ShutdownDelay, MaxStaleness time.Duration
	// Shadow is in force if it names a program.
	Shadow shadow.Options
	// Guard is in force if it has a URL.
	Guard guard.Options
}

// ServeGarden serves the garden that the configuration names, until ctx ends.
func ServeGarden(ctx context.Context, cfg *config.Config, options Options, log logr.Logger) error {
	path := cmp.Or(os.Getenv("KUBECONFIG"), cfg.GardenClientConnection.Kubeconfig)
	if options.Guard.URL != "" { // gardener-operator sets this in an Extension's pods
		path = cmp.Or(path, os.Getenv("GARDEN_KUBECONFIG"))
	}
	connection, err := connect(path)
	if err != nil {
		return err
	}
	connection.QPS, connection.Burst = cfg.GardenClientConnection.QPS, int(cfg.GardenClientConnection.Burst)
	garden, err := cluster.New(connection, log)
	if err != nil {
		return err
	}
	garden.MaxStaleness = options.MaxStaleness
	if limit, err := memlimit.Set(memlimit.WithRatio(heapShare)); err != nil {
		log.V(1).Info("The container's memory limit is not known", "error", err.Error())
	} else if limit < math.MaxInt64 {
		log.Info("The Go runtime has a memory limit", "bytes", limit)
	}
	// The watches outlive ctx: requests are answered while draining.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	go garden.Run(watching)
	go func() {
		isReady := func(context.Context) (bool, error) { return garden.Garden.Ready(), nil }
		if wait.PollUntilContextCancel(watching, 100*time.Millisecond, true, isReady) == nil {
			log.Info("The garden is loaded")
			debug.FreeOSMemory() // or the garbage of the initial lists would count against the pod for minutes
		}
	}()
	server := &Server{Endpoints: endpoints.New(cfg, garden.Garden, garden, log), Pending: garden.Pending,
		ShutdownDelay: options.ShutdownDelay, Log: log}
	if options.Shadow.Program != "" {
		server.Shadow = shadow.New(options.Shadow, server.Endpoints, log)
	} else if options.Guard.URL != "" {
		if server.Guard, err = guard.New(options.Guard, connection, server.Endpoints, log); err != nil {
			return err
		}
	}
	return server.Run(ctx)
}

// connect reads our own kubeconfig, or without one the pod's service account. ~/.kube/config is never used.
func connect(path string) (*rest.Config, error) {
	if path == "" {
		connection, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("neither gardenClientConnection.kubeconfig nor KUBECONFIG is set, and this is no pod: %w",
				err)
		}
		return connection, nil
	}
	connection, err := readKubeconfig(path)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
	}
	return connection, nil
}

func readKubeconfig(path string) (*rest.Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := kubeconfig.Parse(data)
	if err != nil {
		return nil, err
	}
	if unsafe := kubeconfig.Unsafe(file, "tokenFile"); len(unsafe) > 0 {
		return nil, fmt.Errorf("credentials must be inline or in a tokenFile, but %s", strings.Join(unsafe, "; "))
	}
	if err := clientcmd.ResolvePaths(clientcmd.GetConfigFileReferences(file), filepath.Dir(path)); err != nil {
		return nil, err
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

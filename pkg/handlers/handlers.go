// Package handlers offers every endpoint of the admission controller as one http.Handler.
package handlers

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/telemetry"
)

// Options say what to serve. Exactly one of Cluster and Manifests is set.
type Options struct {
	// Config is an AdmissionControllerConfiguration in YAML or JSON; nil gives the defaults.
	// Its listeners, logging and client connection are the caller's business, and are not used.
	Config []byte
	// Cluster is a garden to watch.
	Cluster *rest.Config
	// Manifests holds a garden's objects, in YAML and JSON files. They are read once.
	Manifests fs.FS
	// Log receives refusals, findings and failures. The zero value discards them.
	Log logr.Logger
}

// Handler serves the paths under /webhooks/. Its metrics are in controller-runtime's registry.
type Handler struct {
	mux     *http.ServeMux
	pending func() error
}

// New builds the endpoints. It does not wait for a cluster, which it watches until ctx ends.
func New(ctx context.Context, options Options) (*Handler, error) {
	if (options.Cluster == nil) == (options.Manifests == nil) {
		return nil, errors.New("set exactly one of Options.Cluster and Options.Manifests")
	}
	cfg, warnings, err := config.Parse(options.Config, config.Overrides{})
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		telemetry.Warn(options.Log, warning)
	}
	if options.Manifests != nil {
		snapshot, err := manifest.Load(manifest.FS(options.Manifests), options.Log)
		if err != nil {
			return nil, err
		}
		return &Handler{endpoints.New(cfg, snapshot.Garden, snapshot, options.Log).Handler(nil), func() error {
			return nil
		}}, nil
	}
	garden, err := cluster.New(options.Cluster, options.Log)
	if err != nil {
		return nil, err
	}
	go garden.Run(ctx)
	return &Handler{endpoints.New(cfg, garden.Garden, garden, options.Log).Handler(nil), garden.Pending}, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.mux.ServeHTTP(w, r) }

// Ready is nil once every kind has been seen; until then it gives the cause, and the authorizers allow nothing.
func (h *Handler) Ready() error { return h.pending() }

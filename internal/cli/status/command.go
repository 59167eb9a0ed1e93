// Package status is the command that says whether a live garden's seeds are isolated.
package status

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

type Report struct {
	// Isolated is yes, no or unknown.
	Isolated string `json:"isolated"`
	// Problems make it no, and Doubts unknown. Notes change nothing.
	Problems []string `json:"problems"`
	Doubts   []string `json:"doubts"`
	Notes    []string `json:"notes"`

	GardenerVersion string `json:"gardenerVersion"`
	*endpoints.Running
	// Seed is the one that the probes were made as.
	Seed        string            `json:"seed"`
	Probes      []Probe           `json:"probes"`
	Planted     []query.Reference `json:"planted"`
	ToReview    []query.Reference `json:"toReview"`
	Grants      []Grant           `json:"grants"`
	Quarantined []string          `json:"quarantined"`
}

// Grant is an object with a grant annotation.
type Grant struct {
	graph.Vertex
	Clients []string `json:"clients"`
}

func Command() *cobra.Command {
	var garden origin.Origin
	command := &cobra.Command{
		Use:   "status",
		Short: "Say whether the seeds of a live garden are isolated right now",
		Long: "Impersonates a seed in dry runs, whichever admission controller the garden has, and reviews the stored\n" +
			"references. It changes nothing, and needs an administrator's rights.\n" +
			"Exits with 0 if the seeds are isolated, 1 if they are not, and 2 if it cannot tell.",
		Example: term.Examples("status --kubeconfig virtual-garden.yaml"),
		Args:    cobra.NoArgs,
	}
	garden.AddConnectionFlags(command)
	command.Flags().StringVar(&garden.Asker.Seed, "seed", "", "probe as the seed of this `NAME` (default: the first)")
	term.Answer(command, func(ctx context.Context, _ []string) (term.Report, error) {
		set, err := garden.Open(ctx)
		if err != nil {
			return nil, err
		}
		return examine(ctx, &garden, query.NewEvaluator(set))
	})
	return command
}

func examine(ctx context.Context, garden *origin.Origin, ev *query.Evaluator) (*Report, error) {
	r := &Report{Running: ev.Running, Quarantined: gardener.Labels(ev.Garden.Quarantined())}
	view := ev.Garden.View()
	seeds := slices.DeleteFunc(ev.Clients(authorizer.Seed), func(seed gardener.Client) bool {
		return view.Seed(seed.Name) == nil || ev.Garden.InQuarantine(seed.User()) ||
			garden.Asker.Seed != "" && seed.Name != garden.Asker.Seed
	})
	connection, err := garden.Connect()
	if len(seeds) > 0 && err == nil {
		r.Seed = seeds[0].Name
		err = r.probe(ctx, connection, ev)
	} else if err == nil {
		err = errors.New("there is no seed to probe as, or it is in quarantine")
	}
	r.doubt(err)

	r.Planted, r.ToReview, err = ev.StoredReferences(ctx)
	r.doubt(err)
	r.GardenerVersion, _ = state.GardenerVersion(ctx, ev.Live) // the text says if there is none
	for object, grants := range ev.Grants(ctx) {
		if clients := append(state.Listed(grants.Ours), state.Listed(grants.Gardeners)...); len(clients) > 0 {
			r.Grants = append(r.Grants, Grant{object, clients})
		}
	}
	slices.SortFunc(r.Grants, func(a, b Grant) int { return graph.Compare(a.Vertex, b.Vertex) })
	r.reviewSettings(ctx, ev)
	r.Notes = append(r.Notes, ev.Caveats()...)
	r.Isolated = [...]string{"yes", "no", "unknown"}[r.ExitCode()]
	return r, nil
}

func (r *Report) doubt(err error) {
	if err != nil {
		r.Doubts = append(r.Doubts, err.Error())
	}
}

func (r *Report) ExitCode() int {
	switch {
	case len(r.Problems)+len(r.Planted) > 0:
		return 1
	case len(r.Doubts) > 0:
		return 2
	}
	return 0
}

package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/query"
)

// reviewSettings covers the rules and the users that no probe does.
func (r *Report) reviewSettings(ctx context.Context, ev *query.Evaluator) {
	if r.Unknown != "" {
		r.doubt(errors.New(r.Unknown))
	}
	if r.FoundNothing() {
		r.doubt(errors.New("neither the guard nor a server of this release runs here, so only the probes can tell"))
		return
	}
	fromGarden, err := ev.Garden.Settings()
	if err != nil && fromGarden == nil {
		add(&r.Problems, "The settings are not in force: %s", strings.Join(strings.Fields(err.Error()), " "))
	} else {
		r.doubt(err)
	}
	var gardenlets []string
	for _, client := range ev.Clients(authorizer.Seed, authorizer.Shoot) {
		names, _ := client.Users()
		gardenlets = append(gardenlets, names...)
	}
	byClient, _ := ev.Extensions(ctx) // the garden has just listed their accounts
	extensions := slices.Concat(slices.Collect(maps.Values(byClient))...)
	for _, running := range []*endpoints.Description{r.Guard, r.Server} {
		if running == nil || running.Shadow && r.Guard != nil {
			continue
		}
		settings := fromGarden.Over(running.Settings).Hardening
		if audited := settings.RulesIn(hardening.Audit); len(audited) > 0 {
			add(&r.Problems, "These rules only audit: %s", hardening.Join(audited))
		}
		for _, e := range settings.Exceptions {
			switch text := fmt.Sprintf("The exception to %s for %s", e.Rule, e.User); {
			case e.IsBlanket() || slices.ContainsFunc(gardenlets, e.Covers):
				add(&r.Problems, "%s covers a gardenlet, or every extension", text)
			case e.Rule == hardening.KubeconfigReferences || slices.ContainsFunc(extensions, e.Covers):
				add(&r.Notes, "%s is in force.", text)
			default:
				add(&r.Notes, "%s matches nobody. An extension's account ends in a random suffix.", text)
			}
		}
	}
	if r.Authorizes() && r.GardenerVersion != "" && !r.Server.Supports.Has(r.GardenerVersion) {
		add(&r.Notes, "The server supports only Gardener %s.", r.Server.Supports)
	}
}

func add(list *[]string, format string, values ...any) {
	if text := fmt.Sprintf(format, values...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

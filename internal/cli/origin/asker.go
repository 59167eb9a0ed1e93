package origin

import (
	"cmp"
	"errors"
	"fmt"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
)

// Asker is who asks, as flags say it: a seed's gardenlet, a shoot's, or any user.
type Asker struct {
	Seed, Shoot string
	User        string
	Groups      []string
}

// Required is Identity for a question that somebody must ask.
func (a Asker) Required() (query.Identity, error) {
	who, err := a.Identity()
	if who == nil {
		return query.Identity{},
			cmp.Or(err, errors.New("say who asks: --seed NAME, --shoot NAMESPACE/NAME, or --as USER with --as-group GROUP"))
	}
	return *who, err
}

// Identity gives nil if nobody is named.
func (a Asker) Identity() (*query.Identity, error) {
	switch {
	case a.User != "":
		return &query.Identity{User: a.User, Groups: append([]string{}, a.Groups...)}, nil
	case len(a.Groups) > 0:
		return nil, errors.New("--as-group needs --as")
	case a.Seed != "":
		who, err := query.ParseGardenlet(gardener.Seeds, a.Seed)
		return &who, err
	case a.Shoot == "":
		return nil, nil
	}
	who, err := query.ParseGardenlet(gardener.Shoots, a.Shoot)
	return &who, err
}

// Verify refuses a misspelt seed or shoot. Any other unknown one may be yet to register.
func (a Asker) Verify(set *endpoints.Set) error {
	who, err := a.Identity()
	if err != nil || a.Seed+a.Shoot == "" {
		return err
	}
	if doubt := query.NewEvaluator(set).DoubtClient(*who); doubt != nil && doubt.HasSuggestion() {
		return fmt.Errorf("%w\nTo ask for it all the same: --as %s --as-group %s", doubt, who.User, who.Groups[0])
	}
	return nil
}

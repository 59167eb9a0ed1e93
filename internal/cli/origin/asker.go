package origin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/garden-admission/internal/decode/spelling"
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
		return new(query.SeedGardenlet(a.Seed)), nil
	case a.Shoot == "":
		return nil, nil
	}
	shoot, err := query.ParseShoot(a.Shoot)
	return new(query.ShootGardenlet(shoot)), err
}

// verify refuses a misspelt seed or shoot. Any other unknown one may be yet to register.
func (a Asker) verify(set *endpoints.Set) error {
	switch a.Kind() {
	case gardener.Seeds:
		return a.VerifyAmong(query.Seeds(set))
	case gardener.Shoots:
		return a.VerifyAmong(query.Shoots(set))
	}
	return nil
}

// Kind is that of the object whose gardenlet asks, and nil for any other user.
func (a Asker) Kind() *gardener.Resource {
	switch {
	case a.Seed != "":
		return gardener.Seeds
	case a.Shoot != "":
		return gardener.Shoots
	}
	return nil
}

// VerifyAmong refuses a misspelt seed or shoot, given the names of the garden's seeds or shoots.
func (a Asker) VerifyAmong(known []string) error {
	name := cmp.Or(a.Seed, a.Shoot)
	if slices.Contains(known, name) || spelling.Suggest(name, known) == "" {
		return nil
	}
	who, err := a.Identity()
	if err != nil {
		return err
	}
	return fmt.Errorf("the garden has no %s %q%s\nTo ask for it all the same: --as %s --as-group %s", a.Kind().Kind, name,
		spelling.Suggest(name, known), who.User, who.Groups[0])
}

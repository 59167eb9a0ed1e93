package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

// inFlight hides the latency of a garden that is far away.
const inFlight = 16

// Comparison is how our answers differ from those of the authorizers that a garden runs.
type Comparison struct {
	Record
	// Live is false for manifests, where a stand-in was asked.
	Live bool `json:"live"`
	// Asked is the sum of ByRBAC, Agreed and the differences. Settled counts those that agreed only when asked again.
	Asked    int      `json:"asked"`
	Settled  int      `json:"settled"`
	Coverage Coverage `json:"coverage"`
	Hints    []string `json:"hints"`
}

// Coverage says what the compared questions were about.
type Coverage struct {
	Clients []string `json:"clients"`
	Verbs   []string `json:"verbs"`
	// Resources holds subresources too, as resource/subresource. WithoutRule are those that no rule speaks of.
	Resources   []string `json:"resources"`
	WithoutRule []string `json:"withoutRule"`
	// Gaps are sentences that say what was not compared.
	Gaps []string `json:"gaps"`
}

// answered is a question that both sides have answered.
type answered struct {
	question
	theirs Answer
	ours   authorizer.Result
}

func (a *answered) ourAnswer() Answer {
	return Answer{a.ours.Outcome == authorization.Allowed, a.ours.Reason, a.ours.Outcome == authorization.Failed}
}

func (a *answered) differs() bool {
	ours := a.ourAnswer()
	return !a.theirs.isByRBAC() && (ours.Allowed != a.theirs.Allowed || ours.Failed || a.theirs.Failed)
}

type comparer struct {
	*Comparison
	set      *endpoints.Set
	reviewer query.Reviewer
	sampler  *sampler
	// followed caches the results of followsSuchPaths.
	followed map[pathShape]bool
}

// compare asks a live garden and ourselves the same questions. A SubjectAccessReview changes nothing.
func compare(ctx context.Context, garden *origin.Origin, set *endpoints.Set, o options) (*Comparison, error) {
	c := &comparer{set: set, followed: map[pathShape]bool{},
		Comparison: &Comparison{Record: newRecord(ctx, garden, set, o)}}
	if c.Live = garden.IsLive(); !c.Live {
		c.reviewer = standIn(set)
		c.Hints = append(c.Hints,
			"No live garden was asked. Our own audit mode stood in for it, so only hardening rules can show.")
		return c.Comparison, c.run(ctx, nil)
	}
	served, undiscovered, err := discover(garden)
	if err != nil {
		return nil, err
	}
	c.gapIf(len(undiscovered) > 0, "The resources of %s, whose discovery failed.", strings.Join(undiscovered, ", "))
	if c.reviewer, err = garden.Reviewer(o.rate); err != nil {
		return nil, err
	}
	return c.Comparison, c.run(ctx, served)
}

// standIn answers in place of a live garden. In audit mode we decide as Gardener's controller, but for the corrections.
func standIn(set *endpoints.Set) query.Reviewer {
	ev := query.NewEvaluator(set.WithHardening(hardening.Settings{Mode: hardening.Audit}))
	var mu sync.Mutex
	return func(ctx context.Context, q query.Question) (authorizationv1.SubjectAccessReviewStatus, error) {
		mu.Lock()
		defer mu.Unlock()
		result, err := ev.Ask(ctx, q)
		return authorizationv1.SubjectAccessReviewStatus{
			Allowed: result.Outcome == authorization.Allowed, Reason: result.Message,
		}, err
	}
}

func (c *comparer) gapIf(holds bool, format string, values ...any) {
	if holds {
		c.Coverage.Gaps = append(c.Coverage.Gaps, fmt.Sprintf(format, values...))
	}
}

func (c *comparer) run(ctx context.Context, served []api) error {
	c.sampler = newSampler(ctx, query.NewEvaluator(c.set), served, c.options.only)
	sorts := len(c.sampler.sorts)
	if sorts == 0 {
		return errors.New(
			"there is nothing to ask: the garden has no Seed or Shoot, or the user is no client of the authorizers")
	}
	var all []*answered
	for _, q := range c.sampler.draw(cmp.Or(c.options.questions, sorts+moreQuestions)) {
		all = append(all, &answered{question: q})
	}
	c.gapIf(len(all) < sorts, "%d of %d sorts of question, for which --questions left no room.", sorts-len(all), sorts)
	if err := c.askBoth(ctx, all); err != nil {
		return err
	}
	all = c.withoutUnusedAuthorizer(all)
	mismatches := slices.DeleteFunc(slices.Clone(all), func(a *answered) bool { return !a.differs() })
	if c.Live && len(mismatches) > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(c.options.pause):
		}
		if err := c.askBoth(ctx, mismatches); err != nil {
			return err
		}
	}
	for _, a := range mismatches {
		if !a.differs() && !a.theirs.isByRBAC() {
			c.Settled++
		}
	}
	return c.sum(ctx, all)
}

func (c *comparer) askBoth(ctx context.Context, all []*answered) error {
	var mu sync.Mutex
	ev := query.NewEvaluator(c.set)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i, a := range all {
		if ctx.Err() != nil {
			break
		}
		c.options.meter.Show("Asking question %d of %d", i+1, len(all))
		group.Go(func() (err error) {
			a.theirs, err = c.askGarden(ctx, a.Question)
			mu.Lock()
			defer mu.Unlock()
			a.ours = ev.Decide(ctx, a.Question)
			return err
		})
	}
	interrupted := ctx.Err()
	return cmp.Or(group.Wait(), interrupted)
}

func (c *comparer) askGarden(ctx context.Context, q query.Question) (Answer, error) {
	status, err := c.reviewer(ctx, q)
	if err != nil {
		return Answer{}, fmt.Errorf("asking the garden: %w", err)
	}
	return Answer{status.Allowed, strings.TrimSpace(status.Reason + words.OrElse(status.EvaluationError, " error: ", "")),
		!status.Allowed && status.EvaluationError != ""}, nil
}

func allowedByWebhook(a *answered) bool { return a.theirs.Allowed && !a.theirs.isByRBAC() }

// withoutUnusedAuthorizer drops the questions of shoots' clients if the garden has no self-hosted shoot and allows
// those clients nothing. kube-apiserver is then not set up to ask the shoot authorizer.
func (c *comparer) withoutUnusedAuthorizer(all []*answered) []*answered {
	isShoots := func(a *answered) bool { return a.permission.authorizer == authorizer.Shoot }
	if c.sampler.only != nil || !slices.ContainsFunc(all, isShoots) || slices.ContainsFunc(all, func(a *answered) bool {
		client, _ := gardener.ShootClient(a.User, a.Groups)
		return isShoots(a) && (allowedByWebhook(a) || a.theirs.Failed || c.sampler.isSelfHosted(client.Key))
	}) {
		return all
	}
	c.gapIf(true, "The shoot authorizer: the garden allows its clients nothing, and no self-hosted shoot has a Gardenlet.")
	return slices.DeleteFunc(all, isShoots)
}

func (c *comparer) sum(ctx context.Context, all []*answered) error {
	slices.SortStableFunc(all, func(a, b *answered) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Verb, b.Verb))
	})
	c.Asked = len(all)
	for _, a := range all {
		switch {
		case a.theirs.isByRBAC():
			c.ByRBAC++
			continue
		case !a.differs():
			c.Agreed++
		default:
			cause, err := c.causeOf(ctx, a)
			if err != nil {
				return err
			}
			group := count(&c.Groups, cause)
			group.Differences = append(group.Differences, Difference{a.Question, a.theirs, a.ourAnswer()})
		}
		c.Coverage.add(a.permission)
	}
	if c.ByRBAC == c.Asked {
		return errors.New("RBAC allows every question, so the garden's authorizers were never asked")
	}
	if len(c.Groups) > 0 && !slices.ContainsFunc(all, allowedByWebhook) {
		c.Hints = append(c.Hints,
			"The garden's authorizers allowed nothing. Are they ready, and does kube-apiserver ask them?")
	}
	slices.Sort(c.sampler.withoutObject)
	c.gapIf(len(c.sampler.withoutObject) > 0, "Paths that the garden has none of: from %s.",
		strings.Join(slices.Compact(c.sampler.withoutObject), ", "))
	c.gapIf(true, "The admission endpoints. Shadow mode compares them.")
	return nil
}

func (c *Coverage) add(p permission) {
	insert := func(sorted []string, value string) []string {
		if i, found := slices.BinarySearch(sorted, value); !found {
			return slices.Insert(sorted, i, value)
		}
		return sorted
	}
	c.Clients, c.Verbs, c.Resources = insert(c.Clients, p.client()), insert(c.Verbs, p.verb),
		insert(c.Resources, p.resource())
	if gardener.ByPlural(p.Group, p.Resource) == nil {
		c.WithoutRule = insert(c.WithoutRule, p.resource())
	}
}

package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
)

// CompareOptions say how much to ask.
type CompareOptions struct {
	Questions int
	// Rate is in questions a second.
	Rate float32
	// Pause comes before mismatches are asked again, so that both sides can catch up with the garden.
	Pause time.Duration
}

// Comparison is how our answers differ from those of the authorizers that a garden runs.
type Comparison struct {
	// Live is false for manifests, where a stand-in was asked.
	Live bool `json:"live"`
	// Asked is the sum of ByRBAC, Agreed and the differences. Settled counts those that agreed only when asked again.
	Asked   int          `json:"asked"`
	ByRBAC  int          `json:"byRBAC"`
	Agreed  int          `json:"agreed"`
	Settled int          `json:"settled"`
	Groups  []CauseGroup `json:"groups"`
	Version VersionCheck `json:"version"`
	Hints   []string     `json:"hints"`
}

// VersionCheck says whether the garden's Gardener is one that we are known to work with.
type VersionCheck struct {
	// Gardener is empty if the garden publishes none, or if reading it gave Error.
	Gardener  string `json:"gardener"`
	Supported bool   `json:"supported"`
	Range     string `json:"range"`
	Error     string `json:"error,omitempty"`
}

// CauseGroup is the differences that have one cause.
type CauseGroup struct {
	Cause
	Differences []Difference `json:"differences"`
}

// Difference is a question with two answers.
type Difference struct {
	Question  query.Question `json:"question"`
	Incumbent Answer         `json:"incumbent"`
	Ours      Answer         `json:"ours"`
}

// Answer has our reason code, or the incumbent's text.
type Answer struct {
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason"`
}

func (a Answer) isByRBAC() bool { return a.Allowed && strings.HasPrefix(a.Reason, "RBAC:") }

type comparer struct {
	*Comparison
	set       *endpoints.Set
	incumbent incumbent
	// incumbentAllows says that something other than RBAC has allowed a question.
	incumbentAllows bool
}

// Compare asks a live garden and ourselves the same sample of questions. A SubjectAccessReview changes nothing.
func Compare(ctx context.Context, garden *origin.Origin, options CompareOptions) (*Comparison, error) {
	c, err := newComparer(ctx, garden, options)
	if err != nil {
		return nil, err
	}
	only, err := garden.Asker.Identity()
	if err != nil {
		return nil, err
	}
	questions := sample(ctx, query.NewEvaluator(c.set), options.Questions, only)
	if len(questions) == 0 {
		return nil, errors.New(
			"there is nothing to ask: the garden has no Seed or Shoot, or the user is no client of the authorizers")
	}
	c.Asked = len(questions)
	meter := term.NewProgress(garden.Stderr)
	defer meter.Clear()
	mismatches, err := c.askBoth(ctx, questions, meter)
	if err == nil && len(mismatches) > 0 && c.Live {
		mismatches, err = c.askAgain(ctx, mismatches, options.Pause, meter)
	}
	if err != nil {
		return nil, err
	}
	if c.ByRBAC == c.Asked {
		return nil, errors.New("RBAC allows every question, so the garden's authorizers were never asked")
	}
	if err := c.group(ctx, mismatches); err != nil {
		return nil, err
	}
	if !c.incumbentAllows && len(mismatches) > 0 {
		c.Hints = append(c.Hints, "The incumbent allowed nothing. Is it ready, and is kube-apiserver configured to ask it?")
	}
	c.Version = checkVersion(ctx, query.NewEvaluator(c.set).Live)
	return c.Comparison, nil
}

func newComparer(ctx context.Context, garden *origin.Origin, options CompareOptions) (*comparer, error) {
	if options.Questions < 1 || options.Rate <= 0 {
		return nil, errors.New("--questions and --rate must be above 0")
	}
	set, err := garden.Open(ctx)
	if err != nil {
		return nil, err
	}
	c := &comparer{Comparison: &Comparison{Groups: []CauseGroup{}, Hints: []string{}}, set: set}
	if c.Live = garden.Manifests() == nil; c.Live {
		c.incumbent, err = liveIncumbent(garden, options.Rate)
	} else {
		c.incumbent = standIn(set)
		c.Hints = append(c.Hints,
			"No live garden was asked. The incumbent here is ourselves in audit mode, so only hardening rules can show.")
	}
	return c, err
}

func (c *comparer) askIncumbent(ctx context.Context, q query.Question) (Answer, error) {
	answer, err := c.incumbent(ctx, q)
	c.incumbentAllows = c.incumbentAllows || answer.Allowed && !answer.isByRBAC()
	return answer, err
}

// askBoth counts the questions that need no further look, and gives the others.
func (c *comparer) askBoth(ctx context.Context, questions []query.Question, meter *term.Progress) ([]Difference,
	error) {
	var mismatches []Difference
	for i, question := range questions {
		meter.Show("Asking question %d of %d", i+1, len(questions))
		theirs, err := c.askIncumbent(ctx, question)
		if err != nil {
			return nil, err
		}
		result := query.NewEvaluator(c.set).Decide(ctx, question)
		switch ours := (Answer{result.Outcome == authorization.Allowed, result.Reason}); {
		case theirs.isByRBAC():
			c.ByRBAC++
		case theirs.Allowed == ours.Allowed:
			c.Agreed++
		default:
			mismatches = append(mismatches, Difference{question, theirs, ours})
		}
	}
	return mismatches, nil
}

func (c *comparer) askAgain(ctx context.Context, mismatches []Difference, pause time.Duration,
	meter *term.Progress) ([]Difference, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(pause):
	}
	var questions []query.Question
	for _, mismatch := range mismatches {
		questions = append(questions, mismatch.Question)
	}
	agreed := c.Agreed
	mismatches, err := c.askBoth(ctx, questions, meter)
	c.Settled = c.Agreed - agreed
	return mismatches, err
}

func (c *comparer) group(ctx context.Context, differences []Difference) error {
	slices.SortFunc(differences, func(a, b Difference) int {
		return strings.Compare(a.Question.String(), b.Question.String())
	})
	for _, difference := range differences {
		cause, err := c.causeOf(ctx, difference)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(c.Groups, func(g CauseGroup) bool { return g.Cause == cause })
		if i < 0 {
			i, c.Groups = len(c.Groups), append(c.Groups, CauseGroup{Cause: cause})
		}
		c.Groups[i].Differences = append(c.Groups[i].Differences, difference)
	}
	order := []string{Unexplained, Hardening, Correction}
	slices.SortFunc(c.Groups, func(a, b CauseGroup) int {
		return cmp.Or(slices.Index(order, a.Sort)-slices.Index(order, b.Sort), strings.Compare(a.Name, b.Name))
	})
	return nil
}

func checkVersion(ctx context.Context, live state.Live) VersionCheck {
	version, err := state.GardenerVersion(ctx, live)
	check := VersionCheck{Gardener: version, Supported: gardener.Supported(version), Range: gardener.SupportedRange}
	if err != nil {
		check.Error = err.Error()
	}
	return check
}

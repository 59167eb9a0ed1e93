package query

import (
	"cmp"
	"context"
	"slices"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// mostEnds bounds an explanation: a CloudProfile leads to every seed.
const mostEnds = 5

// Explanation is a verdict and how it came about.
type Explanation struct {
	Allowed bool `json:"allowed"`
	Omissions
	Question Question `json:"question"`
	Grounds
	// Granted says that a refusal lasts only until the client names the object.
	Granted bool `json:"granted,omitempty"`
	// Message is what the server tells the client.
	Message string `json:"message,omitempty"`
	// Authorizer is "seed" or "shoot", and empty for a user who is no client.
	Authorizer string `json:"authorizer,omitempty"`
	// Object is set if the graph was asked about it.
	Object graph.Vertex `json:"object,omitzero"`
	// Ends are the nearest of the places where the object's paths stop short of Client. MoreEnds counts the rest.
	Ends     []End `json:"ends"`
	MoreEnds int   `json:"moreEnds,omitempty"`
	// Seeds and Shoots name, for a refusal about one object, those whose gardenlets may do what was asked.
	// Shoots is filled only if a shoot's client asked.
	Seeds  []string `json:"seeds"`
	Shoots []string `json:"shoots"`
	// Hints say what to look at next.
	Hints []string `json:"hints"`
}

func (e *Explanation) Headline() string {
	switch {
	case !e.Allowed && e.Admission != nil:
		return "Refused in admission"
	case !e.Allowed:
		return "Refused"
	case e.Admission != nil && e.Admission.Reason == NotFound:
		return "Authorized, but not found"
	case e.Admission != nil && e.Admission.Reason == DependsOnObject:
		return "Authorized, but admission decides"
	}
	return "Allowed"
}

// Explain asks the authorizers and then, for a write, the restrictions. Its error says that they could not decide.
func (ev *Evaluator) Explain(ctx context.Context, question Question) (*Explanation, error) {
	if doubt := ev.Doubt(ctx, question); doubt != nil {
		ev.caveat(doubt.Error())
	}
	v, err := ev.judge(ctx, question, true)
	if err != nil {
		return nil, err
	}
	if v.Outcome == authorization.Allowed {
		if allowed, reason, asked := ev.review(ctx, question); asked && !allowed {
			ev.caveat("The garden itself refuses this (" + cmp.Or(reason, "it gives no reason") + "): its running " +
				"authorizers have other settings or another view of it, or are not asked. The command compare tells which.")
		}
	}
	return ev.explain(ctx, question, v)
}

func (ev *Evaluator) explain(ctx context.Context, question Question, v verdict) (*Explanation, error) {
	e := &Explanation{Allowed: v.allowed(), Question: question, Grounds: ev.grounds(ctx, v, question),
		Granted: v.isGranted, Object: v.Object}
	if e.Path = ev.Path(v.Result); !v.authorized() {
		e.Message = v.Message
	} else if !e.Allowed {
		e.Reason, e.Message = v.admission.Reason, v.admission.Message
		if v.admission.isAdded {
			ev.caveat("Admission sees this write only with the guard, or with the chart's webhooks.")
		}
	}
	if v.Reason != authorizer.NotAClient {
		e.Authorizer = v.Authorizer.Name
	}
	if e.Object != (graph.Vertex{}) && v.Reason != authorizer.PathFound {
		if tree, ends := ev.walkFrom(e.Object, v.Authorizer); !v.authorized() && len(e.Path) == 0 {
			for _, end := range ends[:min(len(ends), mostEnds)] {
				e.Ends = append(e.Ends, End{end.At, end.Why, append(tree.PathTo(end.At), end.Path...)})
			}
			e.MoreEnds = len(ends) - len(e.Ends)
		}
	}
	if !e.Allowed && question.Name != "" && e.Authorizer != "" {
		asked := slices.Compact([]*authorizer.Authorizer{authorizer.Seed, v.Authorizer})
		others, err := ev.AllowedClients(ctx, question.Action, asked...)
		if err != nil {
			return nil, err
		}
		e.Seeds, e.Shoots = clientNames(slices.DeleteFunc(others, func(a AllowedClient) bool { return !a.allowed() }))
	}
	ev.contentMatters = ev.contentMatters && e.Allowed
	e.Hints, e.Omissions = ev.hints(e, v), ev.omissions()
	return e, nil
}

// Path gives the path on which a result rests, even one that a hardening rule distrusts. It is empty if there is none.
func (ev *Evaluator) Path(result authorizer.Result) []graph.Hop {
	if result.Object == (graph.Vertex{}) {
		return nil
	}
	return result.Authorizer.Graph(ev.Garden).Path(result.Object, state.ClientVertex(result.Client), ev.now)
}

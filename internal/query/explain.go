package query

import (
	"context"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/pkg/graph"
)

// RBACNote goes with every authorization answer.
const RBACNote = "RBAC is left out: kube-apiserver asks it first, and it may allow more."

// mostEnds bounds an explanation: a CloudProfile leads to every seed.
const mostEnds = 5

// Finding is a hardening rule's objection.
type Finding struct {
	Rule    string `json:"rule"`
	Mode    string `json:"mode"`
	Message string `json:"message"`
}

// Explanation is a verdict and how it came about.
type Explanation struct {
	Allowed bool `json:"allowed"`
	// Reason is the code that the server logs and counts, and Message what it tells the client.
	Reason   string   `json:"reason"`
	Message  string   `json:"message,omitempty"`
	Question Question `json:"question"`
	// Authorizer is "seed" or "shoot", and Client the Seed or Shoot that the user acts for. Both are empty for other
	// users.
	Authorizer string       `json:"authorizer,omitempty"`
	Client     graph.Vertex `json:"client,omitzero"`
	// Rule words the permission that applied.
	Rule    string   `json:"rule"`
	Finding *Finding `json:"finding,omitempty"`
	// Object is set if the graph was asked about it. Path leads from there to Client.
	Object graph.Vertex `json:"object,omitzero"`
	Path   []Hop        `json:"path"`
	// Ends are the nearest of the places where the object's paths stop short of Client. MoreEnds counts the rest.
	Ends     []End `json:"ends"`
	MoreEnds int   `json:"moreEnds,omitempty"`
	// Seeds and Shoots name, for a refusal about one object, those whose gardenlets may do what was asked.
	// Shoots is filled only if a shoot's client asked.
	Seeds  []string `json:"seeds"`
	Shoots []string `json:"shoots"`
	// Lacking names the resources that the answer depends on and of which a dump holds no object.
	MissingKinds []string `json:"lacking"`
	// Hints say what to look at next.
	Hints []string `json:"hints"`
	Note  string   `json:"note"`
}

// Explain asks the authorizers as kube-apiserver would after RBAC. Nothing is logged or counted.
// Its error says that they could not decide.
func Explain(ctx context.Context, set *endpoints.Set, question Question) (*Explanation, error) {
	if err := question.Validate(); err != nil {
		return nil, err
	}
	ev := NewEvaluator(set)
	result, err := ev.Ask(ctx, question)
	if err != nil {
		return nil, err
	}
	e := &Explanation{
		Allowed: result.Outcome == authorization.Allowed, Reason: result.Reason, Message: result.Message, Question: question,
		Rule: ev.describeRule(ctx, result, question.Action), Finding: ev.finding(result), Object: result.Object,
		Path: ev.Path(result), Ends: []End{}, Seeds: []string{}, Shoots: []string{}, Note: RBACNote,
	}
	if result.Reason != authorizer.NotAClient {
		e.Authorizer, e.Client = result.Authorizer.Name, result.Authorizer.Target(result.Client)
	}
	if e.Object != (graph.Vertex{}) && result.Reason != authorizer.PathFound {
		w := ev.walkFrom(e.Object, result.Authorizer)
		if !e.Allowed && len(e.Path) == 0 {
			e.Ends = w.ends(mostEnds)
			e.MoreEnds = len(w.stops) - len(e.Ends)
		}
	}
	e.MissingKinds = ev.MissingKinds()
	if !e.Allowed && question.Name != "" && e.Authorizer != "" {
		seeds, err := ev.Grantees(ctx, authorizer.Seed, question.Action)
		var shoots []Grantee
		if err == nil && e.Authorizer == authorizer.Shoot.Name {
			shoots, err = ev.Grantees(ctx, authorizer.Shoot, question.Action)
		}
		if err != nil {
			return nil, err
		}
		e.Seeds, e.Shoots = granteeNames(seeds), granteeNames(shoots)
	}
	e.Hints = ev.hints(e, result)
	return e, nil
}

// Grantee is a Seed or Shoot whose gardenlet is allowed something.
type Grantee struct {
	Client graph.Vertex
	Result authorizer.Result
}

// Grantees asks for the gardenlet of each of an authorizer's clients.
func (ev *Evaluator) Grantees(ctx context.Context, a *authorizer.Authorizer, action Action) ([]Grantee, error) {
	var found []Grantee
	for _, client := range ev.Clients(a) {
		result, err := ev.Ask(ctx, Question{GardenletOf(client), action})
		if err != nil {
			return nil, err
		}
		if result.Outcome == authorization.Allowed {
			found = append(found, Grantee{client, result})
		}
	}
	return found, nil
}

func granteeNames(grantees []Grantee) []string {
	clients := make([]graph.Vertex, len(grantees))
	for i, g := range grantees {
		clients[i] = g.Client
	}
	return names(clients)
}

func (ev *Evaluator) finding(result authorizer.Result) *Finding {
	if result.Finding == nil {
		return nil
	}
	return &Finding{string(result.Finding.Rule), string(ev.Config.Hardening.ModeOf(result.Finding.Rule)),
		result.Finding.Message}
}

// Path is empty unless the graph was asked and has one, be it one that a hardening rule refuses.
func (ev *Evaluator) Path(result authorizer.Result) []Hop {
	if result.Object == (graph.Vertex{}) {
		return []Hop{}
	}
	return hopsOf(result.Authorizer.Graph(ev.Garden).Path(result.Object, result.Authorizer.Target(result.Client), ev.now))
}

package origin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

// AddActionFlags lets the user say what the arguments VERB RESOURCE NAME leave open.
func (o *Origin) AddActionFlags(command *cobra.Command, action *query.Action) {
	flags := command.Flags()
	flags.StringVarP(&action.Namespace, "namespace", "n", "", "the object's `NAMESPACE`")
	flags.StringVar(&action.Subresource, "subresource", "", "a `SUBRESOURCE`, such as status")
	flags.StringVarP(&action.LabelSelector, "selector", "l", "", "the label `SELECTOR` of a list or watch")
	flags.StringVar(&action.FieldSelector, "field-selector", "", "the field `SELECTOR` of a list or watch")
	flags.BoolVar(&o.Exact, "exact", false, "answer even if a word of the question looks misspelt or is unknown")
	o.CompleteNames(command, "namespace", gardener.Namespaces)
	command.ValidArgsFunction = o.completeAction(action)
}

// Action adds VERB RESOURCE [NAME] to the flags.
func (o *Origin) Action(a query.Action, arguments []string) (query.Action, error) {
	if len(arguments) < 2 || len(arguments) > 3 {
		return a, errors.New("give a verb, a resource and, for one object, its name: get secret my-secret -n garden-dev")
	}
	a.Verb, a.Resource, a.Name = arguments[0], arguments[1], strings.Join(arguments[2:], "")
	return a.Resolve(o.Exact)
}

// Verify fails for a question that is in doubt, unless --exact is given. One that may name unknown things fails only
// if they resemble known ones.
func (o *Origin) Verify(ctx context.Context, ev *query.Evaluator, q query.Question, mayNameUnknown bool) error {
	doubt := ev.Doubt(ctx, q)
	if o.Exact || doubt == nil || mayNameUnknown && !doubt.HasSuggestion() {
		return nil
	}
	return fmt.Errorf("%w%s\nTo ask all the same, add --exact", doubt,
		words.OrElse(query.MissingNote(ev.MissingKinds()), "\n", ""))
}

func (o *Origin) completeAction(action *query.Action) cobra.CompletionFunc {
	return func(command *cobra.Command, arguments []string, typed string) ([]string, cobra.ShellCompDirective) {
		var choices []string
		switch len(arguments) {
		case 0:
			choices = query.Verbs
		case 1:
			choices = query.ResourceNames()
		case 2:
			if resource, err := query.ResolveResource(arguments[1]); err == nil {
				for _, object := range o.objects(command.Context(), resource) {
					if action.Namespace == "" || action.Namespace == object.Namespace {
						choices = append(choices, object.Name)
					}
				}
			}
		}
		return term.StartingWith(typed, choices)
	}
}

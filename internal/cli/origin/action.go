package origin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
)

// AddActionFlags lets the user say what the arguments VERB RESOURCE NAME leave open.
func (o *Origin) AddActionFlags(command *cobra.Command, action *query.Action) {
	flags := command.Flags()
	flags.StringVarP(&action.Namespace, "namespace", "n", "", "the object's `NAMESPACE`")
	flags.StringVar(&action.Subresource, "subresource", "", "a `SUBRESOURCE`, such as status")
	flags.StringVarP(&action.LabelSelector, "selector", "l", "", "the label `SELECTOR` of a list or watch")
	flags.StringVar(&action.FieldSelector, "field-selector", "", "the field `SELECTOR` of a list or watch")
	o.CompleteNames(command, "namespace", gardener.Namespaces)
	command.ValidArgsFunction = o.completeAction(action)
}

// subresources are those of Kubernetes' and Gardener's kinds that a gardenlet or a role is likely to name.
var subresources = []string{"adminkubeconfig", "approval", "binding", "finalize", "finalizers", "scale", "seedclient",
	"shootclient", "status", "token", "viewerkubeconfig"}

// Action adds VERB RESOURCE [NAME] to the flags. As for kubectl, RESOURCE/NAME names an object. Before a name it is
// RESOURCE/SUBRESOURCE, as roles and forbidden messages write it.
func (o *Origin) Action(a query.Action, arguments []string) (query.Action, error) {
	if len(arguments) < 2 || len(arguments) > 3 {
		return a, errors.New("give a verb, a resource and, for one object, its name: get secret my-secret -n garden-dev")
	}
	written, name, _ := strings.Cut(arguments[1], "/")
	verb, verbErr := query.ResolveVerb(arguments[0])
	resource, resourceErr := query.ResolveResource(written)
	if err := errors.Join(verbErr, resourceErr); err != nil {
		return a, err
	}
	maybeSubresource := slices.Contains(subresources, name) && a.Subresource == "" &&
		resource != gardener.Secrets && resource != gardener.ConfigMaps
	switch {
	case len(arguments) == 3 && maybeSubresource:
		a.Subresource, name = name, arguments[2]
	case len(arguments) == 3 && name != "":
		return a, errors.New("the object is named twice; a subresource goes after --subresource")
	case len(arguments) == 3:
		name = arguments[2]
	case maybeSubresource:
		term.Warn(o.Stderr, fmt.Sprintf("%s is read as an object called %s. For the subresource, write: "+
			"%s %s NAME --subresource %[2]s", arguments[1], name, verb, written))
	}
	a.Verb, a.Group, a.Resource, a.Name = verb, resource.Group, resource.Plural, name
	return a.AsAsked()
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

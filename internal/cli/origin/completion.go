package origin

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
)

// completionPatience keeps a slow garden from freezing the shell.
const completionPatience = 5 * time.Second

// CompleteFromGarden offers names from the garden as a flag's values.
func (o *Origin) CompleteFromGarden(command *cobra.Command, flag string, names func(*endpoints.Set) []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return term.StartingWith(typed, o.namesInGarden(command.Context(), names))
		}))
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
				choices = o.namesInGarden(command.Context(), func(set *endpoints.Set) []string {
					return query.ObjectNames(set, resource, action.Namespace)
				})
			}
		}
		return term.StartingWith(typed, choices)
	}
}

// NamespaceNames lists the namespaces that the graphs know.
func NamespaceNames(set *endpoints.Set) []string {
	return query.ObjectNames(set, gardener.Namespaces, "")
}

// namesInGarden gives none if the garden cannot be read: a shell has no place for an error.
func (o *Origin) namesInGarden(ctx context.Context, names func(*endpoints.Set) []string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	o.prepare(strings.NewReader(""), io.Discard)
	set, err := o.open(ctx)
	if err != nil {
		return nil
	}
	return names(set)
}

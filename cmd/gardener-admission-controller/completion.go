package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/inspect"
)

// completionPatience keeps a slow garden from freezing the shell.
const completionPatience = 5 * time.Second

func completeWith(command *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, typed string) ([]string,
		cobra.ShellCompDirective) {
		return startingWith(typed, choices)
	}))
}

func (c *common) completeFromGarden(command *cobra.Command, flag string, names func(*endpoints.Set) []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return startingWith(typed, c.namesInGarden(command.Context(), names))
		}))
}

func (c *common) completeAction(action *inspect.Action) cobra.CompletionFunc {
	return func(command *cobra.Command, arguments []string, typed string) ([]string, cobra.ShellCompDirective) {
		var choices []string
		switch len(arguments) {
		case 0:
			choices = inspect.Verbs
		case 1:
			choices = inspect.ResourceNames()
		case 2:
			if resource, err := inspect.ResolveResource(arguments[1]); err == nil {
				choices = c.namesInGarden(command.Context(), func(set *endpoints.Set) []string {
					return inspect.ObjectNames(set, resource, action.Namespace)
				})
			}
		}
		return startingWith(typed, choices)
	}
}

func namespaceNames(set *endpoints.Set) []string {
	return inspect.ObjectNames(set, gardener.Namespaces, "")
}

// namesInGarden gives none if the garden cannot be read: a shell has no place for an error.
func (c *common) namesInGarden(ctx context.Context, names func(*endpoints.Set) []string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	c.prepare(strings.NewReader(""), io.Discard)
	set, err := c.origin.Open(ctx)
	if err != nil {
		return nil
	}
	return names(set)
}

func startingWith(typed string, choices []string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(slices.Clone(choices), func(choice string) bool {
		return !strings.HasPrefix(choice, typed) || choice != inspect.Printable(choice)
	}), cobra.ShellCompDirectiveNoFileComp
}

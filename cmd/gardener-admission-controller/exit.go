package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// exitCode ends the program without a further message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// failureCode is 1 for the server, as Gardener's is. For a subcommand 1 means "refused", so failing is 2,
// also where it was misspelt or misplaced, and so never ran.
func failureCode(ran *cobra.Command, arguments []string) exitCode {
	if ran.HasParent() {
		return 2
	}
	ran.SuggestionsMinimumDistance = 2
	for i, word := range arguments {
		switch {
		case strings.HasPrefix(word, "-"):
		case i == 0:
			return 2
		case ran.Flags().Lookup(strings.TrimPrefix(arguments[i-1], "--")) != nil: // the value of a server's flag
		case len(ran.SuggestionsFor(word)) > 0:
			return 2
		}
	}
	return 1
}

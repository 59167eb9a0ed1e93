// Package term is what all commands share of a terminal: output, colour, progress, completion and exit codes.
package term

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/words"
)

// ExitCode ends the program without a further message.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Execute runs the program, prints its error, and gives its exit code.
func Execute(root *cobra.Command) int {
	ran, err := root.ExecuteC()
	if code, silent := errors.AsType[ExitCode](err); silent || err == nil {
		return int(code)
	}
	for line := range strings.SplitSeq("Error: "+err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, words.Printable(strings.ReplaceAll(line, "\t", "  ")))
	}
	return failureCode(ran, os.Args[1:])
}

// failureCode is 1 for the server, as Gardener's is. For a subcommand 1 means "refused", so failing is 2,
// also where it was misspelt or misplaced, and so never ran.
func failureCode(ran *cobra.Command, arguments []string) int {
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

// Answer gives a command its work, whose result is printed as the flag --output says.
func Answer(command *cobra.Command, work func(ctx context.Context, arguments []string) (Report, error)) {
	output := command.Flags().StringP("output", "o", "text", "the `FORMAT`: text or json")
	CompleteWith(command, "output", "text", "json")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		write := map[string]func(io.Writer, Report) error{"text": writeText, "json": writeJSON}[*output]
		if write == nil {
			return fmt.Errorf("the output is text or json, not %q", *output)
		}
		report, err := work(command.Context(), arguments)
		if err == nil {
			err = write(command.OutOrStdout(), report)
		}
		if verdict, has := report.(Verdict); err == nil && has && verdict.ExitCode() != 0 {
			return ExitCode(verdict.ExitCode())
		}
		return err
	}
}

func Warn(stderr io.Writer, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(stderr, "Warning:", words.Printable(warning))
	}
}

// UntilSignal ends at the first SIGTERM or SIGINT. A second one exits at once.
func UntilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		os.Exit(1)
	}()
	return ctx
}

// Examples gives each line the program's name, unless it has it.
func Examples(lines ...string) string {
	const program = "gardener-admission-controller "
	for i, line := range lines {
		if !strings.Contains(line, program) {
			line = program + line
		}
		lines[i] = "  " + line
	}
	return strings.Join(lines, "\n")
}

func CompleteWith(command *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return StartingWith(typed, choices)
		}))
}

// StartingWith keeps the choices that complete what was typed.
func StartingWith(typed string, choices []string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(choices))), func(choice string) bool {
		return !strings.HasPrefix(choice, typed) || choice != words.Printable(choice)
	}), cobra.ShellCompDirectiveNoFileComp
}

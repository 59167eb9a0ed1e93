package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/inspect"
	"example.com/garden-admission/internal/telemetry"
)

// common holds the flags that the operators' commands share.
type common struct {
	origin inspect.Origin
	asker  inspect.Asker
	output string
}

func (c *common) addGardenFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&c.origin.Paths, "garden", nil,
		"read the garden's objects from this `PATH`: a file, a folder or -; repeatable")
	flags.BoolVar(&c.origin.Sample, "sample", false, "use the embedded sample garden")
	flags.StringVar(&c.origin.Kubeconfig, "kubeconfig", "",
		"read the live garden of this `FILE` (default: as kubectl finds it)")
	flags.StringVar(&c.origin.Context, "context", "", "the `NAME` of the kubeconfig's context")
	flags.StringVar(&c.origin.ConfigPath, "config", "", "the server's configuration `FILE`, for its limits and modes")
	flags.StringVar(&c.origin.Overrides.Hardening, "hardening", "", hardeningUsage)
	command.MarkFlagsMutuallyExclusive("garden", "sample", "kubeconfig")
	command.MarkFlagsMutuallyExclusive("garden", "sample", "context")
	completeWith(command, "hardening", "audit", "enforce")
}

func (c *common) addAskerFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.asker.Seed, "seed", "", "ask as the gardenlet of the seed with this `NAME`")
	flags.StringVar(&c.asker.Shoot, "shoot", "", "ask as the gardenlet of the self-hosted shoot `NAMESPACE/NAME`")
	flags.StringVar(&c.asker.User, "as", "", "ask as this `USER`")
	flags.StringArrayVar(&c.asker.Groups, "as-group", nil, "a `GROUP` of the user of --as; repeatable")
	command.MarkFlagsMutuallyExclusive("seed", "shoot", "as")
	c.completeFromGarden(command, "seed", inspect.Seeds)
	c.completeFromGarden(command, "shoot", inspect.Shoots)
}

func (c *common) addActionFlags(command *cobra.Command, action *inspect.Action) {
	flags := command.Flags()
	flags.StringVarP(&action.Namespace, "namespace", "n", "", "the object's `NAMESPACE`")
	flags.StringVar(&action.Subresource, "subresource", "", "a `SUBRESOURCE`, such as status")
	flags.StringVarP(&action.LabelSelector, "selector", "l", "", "the label `SELECTOR` of a list or watch")
	flags.StringVar(&action.FieldSelector, "field-selector", "", "the field `SELECTOR` of a list or watch")
	c.completeFromGarden(command, "namespace", namespaceNames)
	command.ValidArgsFunction = c.completeAction(action)
}

// run gives the command the flags of a garden, and its work.
func (c *common) run(command *cobra.Command, work func(ctx context.Context, arguments []string) error) {
	c.addGardenFlags(command)
	command.RunE = func(command *cobra.Command, arguments []string) error {
		c.prepare(command.InOrStdin(), command.ErrOrStderr())
		return work(command.Context(), arguments)
	}
}

func (c *common) prepare(stdin io.Reader, stderr io.Writer) {
	telemetry.SetupLog(io.Discard, "error", "text") // client-go would log what the commands report
	c.origin.Stdin, c.origin.Stderr = stdin, stderr
}

// report is run for a command whose work is an answer.
func (c *common) report(command *cobra.Command, answer func(ctx context.Context, arguments []string) (inspect.Report,
	error)) {
	command.Flags().StringVarP(&c.output, "output", "o", "text", "the `FORMAT`: text or json")
	completeWith(command, "output", "text", "json")
	c.run(command, func(ctx context.Context, arguments []string) error {
		write := map[string]func(io.Writer, inspect.Report) error{"text": inspect.WriteText,
			"json": inspect.WriteJSON}[c.output]
		if write == nil {
			return fmt.Errorf("the output is text or json, not %q", c.output)
		}
		report, err := answer(ctx, arguments)
		if err == nil {
			err = write(command.OutOrStdout(), report)
		}
		if err == nil && report.ExitCode() != 0 {
			return exitCode(report.ExitCode())
		}
		return err
	})
}

// open loads the garden, given the other paths that the command reads.
func (c *common) open(ctx context.Context, otherPaths ...string) (*endpoints.Set, error) {
	if paths := slices.Concat(c.origin.Paths, otherPaths); len(slices.DeleteFunc(paths, func(path string) bool {
		return path != "-"
	})) > 1 {
		return nil, errors.New("only one flag can read standard input")
	}
	set, err := c.origin.Open(ctx)
	if err != nil {
		return nil, err
	}
	return set, c.asker.Verify(set)
}

// examples gives each line the program's name, unless it has it.
func examples(lines ...string) string {
	const program = "gardener-admission-controller "
	for i, line := range lines {
		if !strings.Contains(line, program) {
			line = program + line
		}
		lines[i] = "  " + line
	}
	return strings.Join(lines, "\n")
}

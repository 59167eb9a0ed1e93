// Package compare is the command that compares our answers with those of a live garden's authorizers.
package compare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/query"
)

const anyDifference = "any"

type options struct {
	// questions is the most to ask. With 0, one of every sort is asked, and then moreQuestions.
	questions int
	rate      float32
	// pause lets both sides catch up with the garden before a mismatch is asked again.
	pause     time.Duration
	failOn    string
	auditLogs []string
	// only is the one user to compare, if the flags name one.
	only  *query.Identity
	meter *term.Progress
}

func Command() *cobra.Command {
	var (
		garden origin.Origin
		o      options
	)
	command := &cobra.Command{
		Use:   "compare",
		Short: "Before a swap: compare our answers with those of a live garden's authorizers",
		Long: "Asks the live garden, by SubjectAccessReview, and ourselves the same questions, and groups the differences " +
			"by cause.\n" +
			"It changes nothing, and needs no more than the admission controller's own role.\n" +
			"With manifests our own audit mode stands in for the garden, which shows what the hardening rules change.\n" +
			"With --audit-log it asks the garden nothing, and replays the requests that clients really made.\n" +
			"Exits with 0 if there is no difference, 1 if there is one, and 2 if it cannot answer.",
		Example: term.Examples("compare --hardening=audit --sample", "compare --seed aws-eu --fail-on unexplained --sample"),
	}
	flags := command.Flags()
	flags.IntVar(&o.questions, "questions", 0,
		fmt.Sprintf("the most questions to ask (default: one of every sort, and %d about further objects)", moreQuestions))
	flags.Float32Var(&o.rate, "rate", 200, "the most questions a second")
	flags.DurationVar(&o.pause, "pause", 2*time.Second, "how long to wait before a mismatch is asked again")
	flags.StringVar(&o.failOn, "fail-on", anyDifference, "the `DIFFERENCES` that give exit code 1: any or unexplained")
	auditLogs := origin.AddAuditLogFlag(command,
		"replay the requests in these `FILES` or folders of audit events: JSON, perhaps gzipped, or -")
	for _, flag := range []string{"questions", "rate", "pause"} {
		command.MarkFlagsMutuallyExclusive("audit-log", flag)
	}
	term.CompleteWith(command, "fail-on", anyDifference, difference.Unexplained)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, moreLogs []string) (term.Report, error) {
		o.auditLogs = auditLogs(moreLogs)
		switch {
		case o.questions < 1 && flags.Changed("questions") || o.rate <= 0:
			return nil, errors.New("--questions and --rate must be above 0")
		case o.failOn != anyDifference && o.failOn != difference.Unexplained:
			return nil, fmt.Errorf("--fail-on is any or unexplained, not %q", o.failOn)
		}
		only, err := garden.Asker.Identity()
		if err != nil {
			return nil, err
		}
		set, err := garden.Open(ctx, o.auditLogs...)
		if err != nil {
			return nil, err
		}
		o.only, o.meter = only, term.NewProgress(garden.Stderr)
		defer o.meter.Clear()
		if len(o.auditLogs) > 0 {
			return replay(ctx, &garden, set, o)
		}
		return compare(ctx, &garden, set, o)
	})
	return command
}

// Package reach is the command that says what a compromised client can touch.
package reach

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

func Command() *cobra.Command {
	var (
		garden         origin.Origin
		verb, resource string
		listObjects    bool
	)
	command := &cobra.Command{
		Use:   "reach [--seed NAME]",
		Short: "Say what to do after a seed was compromised, or rank seeds and Secrets by exposure",
		Long: "Gives a plan: whose access to cut, and which credentials and Shoots to rotate, in that order.\n" +
			"With --objects, --verb or --resource it lists what the seed can touch. Without a seed it ranks all.",
		Example: term.Examples(
			"reach --seed aws-eu --sample",
			"reach --seed aws-eu --verb get --resource secrets --sample",
			"reach --sample",
		),
	}
	flags := command.Flags()
	auditLogs := origin.AddAuditLogFlag(command,
		"mark what was read and written according to these `FILES` or folders of both API servers, or -")
	flags.BoolVar(&listObjects, "objects", false, "list every object, after the plan")
	flags.StringVar(&verb, "verb", "", "list only what this `VERB` is allowed on")
	flags.StringVar(&resource, "resource", "", "list only this `RESOURCE`")
	term.CompleteWith(command, "verb", query.Verbs...)
	term.CompleteWith(command, "resource", query.ResourceNames()...)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, moreLogs []string) (term.Report, error) {
		logs := auditLogs(moreLogs)
		scope, scopeErr := query.ParseScope(verb, resource)
		narrowed := scope != query.Scope{}
		who, whoErr := garden.Asker.Identity()
		if who == nil && (narrowed || listObjects || len(logs) > 0) {
			_, whoErr = garden.Asker.Required()
		}
		if err := errors.Join(whoErr, scopeErr); err != nil {
			return nil, err
		}
		if narrowed && len(logs) > 0 {
			return nil, errors.New("--audit-log marks the plan, which --verb and --resource leave out")
		}
		set, err := garden.Open(ctx, logs...)
		if err != nil {
			return nil, err
		}
		ev := query.NewEvaluator(set)
		if who == nil {
			ranked, err := ev.Rank(ctx)
			return ranking{ranked}, err
		}
		r := report{listObjects: listObjects || narrowed}
		if r.Reach, err = ev.Reach(ctx, *who, scope); err != nil {
			return nil, err
		}
		if ev.LeaveOutAbsent(ctx, r.Reach); narrowed {
			return r, nil
		}
		if r.AuditLog, err = ev.ReadAuditLogs(r.Reach, logs, garden.Stdin); err == nil {
			r.Plan, err = ev.Plan(ctx, r.Reach, r.AuditLog)
		}
		return r, err
	})
	return command
}

type ranking struct{ *query.Ranking }

const mostRanked = 20

func (r ranking) WriteText(p *term.Page) {
	p.Lead(term.Bold, words.Counted(len(r.Seeds), "seed")+" may read "+words.Counted(len(r.Secrets), "Secret"),
		"; --seed gives the plan for one")
	p.Caveats(r.Sentences()...)
	var seeds, secrets [][]string
	for _, seed := range r.Seeds {
		seeds = append(seeds, []string{seed.Name, words.Counted(seed.Secrets, "Secret"), words.Counted(seed.Shoots, "Shoot"),
			words.Counted(seed.Projects, "project"), words.OrElse(words.Some(seed.ChildSeeds), "with the child seeds ", "")})
	}
	for _, c := range r.Secrets {
		secrets = append(secrets, []string{state.KeyOf(c.Vertex).String(), words.Counted(len(c.Seeds), "seed"),
			words.Some(c.Seeds)})
	}
	p.Section("Seeds, by the Secrets that they may read", seeds, len(seeds))
	p.Section("Secrets, by the seeds that may read them", secrets, mostRanked)
}

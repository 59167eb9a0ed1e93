// Package shadowsummary has the command that judges shadow mode for a whole landscape.
package shadowsummary

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/server/shadow"
)

type report struct {
	*shadow.Report
	listsNeverExercised bool
}

func (r report) ExitCode() int { return map[string]int{"fail": 1, "cannot-tell": 2}[r.Verdict] }

func (r report) WriteText(p *term.Page) {
	for line := range strings.Lines(r.Text(r.listsNeverExercised)) {
		p.Line("%s", strings.TrimSuffix(line, "\n"))
	}
}

func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "shadow-summary PATH...",
		Short: "Merge the summaries of all pods in shadow mode",
		Long: "Reads pods' logs, or what they serve at /shadow.json, from files, folders or - for standard input.\n" +
			"Exits with 0 for a pass, 1 for unexplained differences, and 2 if it cannot tell.",
		Example: term.Examples("kubectl -n garden logs -l role=admission-controller --tail=-1 --prefix | " +
			"gardener-admission-controller shadow-summary -"),
	}
	lists := command.Flags().Bool("never-exercised", false, "list the permissions that no allowed request has used")
	enough := command.Flags().Int("min-requests", shadow.EnoughRequests, "the `NUMBER` of compared requests for a pass")
	term.Answer(command, func(_ context.Context, paths []string) (term.Report, error) {
		if len(paths) == 0 {
			return nil, errors.New("name pods' logs or summaries: files, folders, or - for standard input")
		}
		summaries, err := readAll(paths, command.InOrStdin())
		return report{shadow.NewReport(summaries, *enough), *lists}, err
	})
	return command
}

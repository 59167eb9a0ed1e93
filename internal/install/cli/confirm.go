package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/words"
)

// mostRefusals keeps the error readable when every object is refused for one reason, such as missing rights.
const mostRefusals = 30

// preflight is a dry run of apply. It returns every reason why the apply would fail. If there is none, it lists the
// deletions and tells whether the operator must confirm.
func preflight(command *cobra.Command, loaded installation, clusters []*engine.Cluster) (risky bool, err error) {
	var views []*engine.Cluster
	for _, cluster := range clusters {
		views = append(views, cluster.Preflight())
	}
	err = loaded.Apply(command.Context(), views...)
	var refusals []error
	for _, cluster := range clusters {
		refusals = append(refusals, cluster.Findings.Refusals...)
	}
	if err := errors.Join(append(refusals, err)...); err != nil {
		lines := words.Abridge(distinctLines(err.Error()), mostRefusals)
		return false, errors.New("nothing was changed:\n  " + strings.Join(lines, "\n  "))
	}
	for _, cluster := range clusters {
		if deletions := cluster.Findings.Deletions; len(deletions) > 0 {
			fmt.Fprintf(command.ErrOrStderr(), "This apply will delete from the %s cluster:\n  %s\n", cluster.Name,
				strings.Join(distinctLines(strings.Join(deletions, "\n")), "\n  "))
		}
		risky = risky || cluster.Findings.Risky
	}
	return risky, nil
}

// distinctLines is needed because a garden's objects are applied again at each step of a rotation.
func distinctLines(text string) []string {
	lines, _ := words.GroupBy(strings.Split(text, "\n"), func(line string) string { return line })
	return lines
}

func isTerminal(in io.Reader) bool {
	file, isFile := in.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func confirm(command *cobra.Command, clusters []*engine.Cluster, done string) error {
	prompt := command.ErrOrStderr()
	for _, cluster := range clusters {
		fmt.Fprintf(prompt, "The %s cluster: %s\n", cluster.Name, cluster.Host)
	}
	fmt.Fprint(prompt, `Type "yes" to go on: `)
	// A read cannot be cancelled, and Ctrl-C must end the prompt.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-command.Context().Done():
	case answer := <-answers:
		if strings.EqualFold(answer, "yes") {
			return nil
		}
	}
	return fmt.Errorf(`nothing was %s, since the answer was not "yes"; --yes skips the question`, done)
}

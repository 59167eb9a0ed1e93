package shadowsummary

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/garden-admission/internal/server/shadow"
)

var (
	// logged precedes a summary in either log format. A user's text cannot imitate it, since its quotes are escaped.
	logged = regexp.MustCompile(shadow.SummaryMessage + `(", ?|\s+\{)"summary":`)
	// served is the first line of /shadow.json, indented or not.
	served    = regexp.MustCompile(`^\{(\s*$|.*"neverExercised")`)
	podPrefix = regexp.MustCompile(`^\[pod/[^/]+`)

	errNoSummary = fmt.Errorf("no summary. Give /shadow.json, or the whole log (kubectl logs --tail=-1) of a pod in "+
		"shadow mode, which logs %q at the level info every %.0f minutes", shadow.SummaryMessage,
		shadow.SummaryPeriod.Minutes())
)

// readAll keeps the latest summary of each process. A file or a pod without one is an error, or it would go unjudged.
func readAll(paths []string, stdin io.Reader) (all []*shadow.Summary, _ error) {
	for i := 0; i < len(paths); i++ {
		name := paths[i]
		entries, _ := os.ReadDir(name) // a file has none
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] == '.' })
		for _, entry := range entries {
			paths = append(paths, filepath.Join(name, entry.Name()))
		}
		if len(entries) == 0 {
			found, err := readFile(name, stdin)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			all = append(all, found...)
		}
	}
	slices.SortFunc(all, func(a, b *shadow.Summary) int {
		return cmp.Or(compareProcesses(a, b), b.Until.Compare(a.Until), b.Compared-a.Compared, b.Unanswered-a.Unanswered)
	})
	return slices.CompactFunc(all, func(a, b *shadow.Summary) bool { return compareProcesses(a, b) == 0 }), nil
}

func compareProcesses(a, b *shadow.Summary) int {
	return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID))
}

func readFile(name string, source io.Reader) ([]*shadow.Summary, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	if errors.Is(err, syscall.EISDIR) {
		return nil, errors.New("the folder is empty")
	} else if err != nil {
		return nil, err
	}
	return parse(data)
}

func parse(data []byte) (found []*shadow.Summary, _ error) {
	rest, number, hasSummary := data, 0, map[string]bool{}
	for line := range bytes.Lines(data) {
		text, pod := rest, string(podPrefix.Find(line))
		rest, number = rest[len(line):], number+1
		if at := logged.FindIndex(line); at != nil {
			text = line[at[1]:]
		} else if !served.Match(line) {
			hasSummary[pod] = hasSummary[pod] || pod == ""
			continue
		}
		var summary shadow.Summary
		if err := json.NewDecoder(bytes.NewReader(text)).Decode(&summary); err != nil {
			return nil, fmt.Errorf("the summary at line %d is damaged or cut short: %w", number, err)
		} else if summary.Since.IsZero() || summary.Results == nil {
			return nil, fmt.Errorf("the JSON at line %d is not one pod's /shadow.json", number)
		}
		found, hasSummary[pod] = append(found, &summary), true
	}
	for _, pod := range slices.Sorted(maps.Keys(hasSummary)) {
		if !hasSummary[pod] {
			return nil, fmt.Errorf("%s has %w", pod[1:], errNoSummary)
		}
	}
	if bytes.Count(data, []byte(`"differences":`)) > len(found) {
		return nil, errors.New("not every summary starts on a line of its own; give the text as kubectl or curl wrote it")
	} else if found == nil {
		return nil, errNoSummary
	}
	return found, nil
}

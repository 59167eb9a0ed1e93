package shadowsummary

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/garden-admission/internal/server/shadow"
	"example.com/garden-admission/internal/source/files"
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
	empty := ""
	err := files.Walker{Visit: func(name string, file io.Reader) error {
		data, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		found, parseErr := parse(data)
		if all, err = append(all, found...), cmp.Or(err, parseErr); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}, LeftOut: func(name, reason string) {
		if reason == "empty" {
			empty = name
		}
	}}.Paths(paths, stdin)
	if err != nil || empty != "" || all == nil {
		return nil, cmp.Or(err, errors.New(cmp.Or(empty, paths[0])+": the folder is empty"))
	}
	slices.SortFunc(all, func(a, b *shadow.Summary) int {
		return cmp.Or(compareProcesses(a, b), b.Until.Compare(a.Until), b.Compared-a.Compared, b.Unanswered-a.Unanswered)
	})
	return slices.CompactFunc(all, func(a, b *shadow.Summary) bool { return compareProcesses(a, b) == 0 }), nil
}

func compareProcesses(a, b *shadow.Summary) int {
	return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID))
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

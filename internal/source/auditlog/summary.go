package auditlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/words"
)

// The commands that mend what log stores and shippers do to events, whichever store it was.
const (
	unwrapCommand = `jq -c '.. | ., (fromjson? | ..) | objects | select(.requestURI)'`
	trimCommand   = `jq -cR 'sub("^[^{]*"; "") | fromjson'`
	// RestoreKeysCommand puts the dots back into the annotations' keys.
	RestoreKeysCommand = `jq -c '(.. | .annotations? | objects) |= with_entries(.key |= gsub("_"; "."))'`
)

const mostNamed = 10

// SecretReads is the entry of NotLogged for gets of Secrets.
const SecretReads = "get of a Secret"

// usualRequests are made by every gardenlet, so a log that lacks one of them is partial.
var usualRequests = [...]struct {
	name    string
	matches func(*Event) bool
}{
	{SecretReads, func(e *Event) bool { return e.Verb == "get" && e.Resource == gardener.Secrets.Plural }},
	{"list or watch", func(e *Event) bool { return e.Verb == "list" || e.Verb == "watch" }},
	{"write", func(e *Event) bool { return !IsRead(e.Verb) }},
	{"request for one of Gardener's kinds", (*Event).IsForGardener},
}

// IsForGardener reports whether the resource is one that gardener-apiserver serves.
func (e *Event) IsForGardener() bool { return strings.HasSuffix(e.Group, ".gardener.cloud") }

// Summary says what the logs held, and what they did not.
type Summary struct {
	Files []*File `json:"logs"`
	period
	// Requests counts those of the wanted users, each once.
	Requests int `json:"requests"`
	// NotLogged names the usual requests of which the wanted users made none.
	NotLogged []string `json:"notLogged"`
	// Findings counts, by the events' annotations, the requests to which a rule in audit mode objected.
	Findings map[hardening.Rule]int `json:"findings"`
	// Caveats say in sentences what an answer from these logs leaves out.
	Caveats []string `json:"-"`
}

// period has the times of the earliest and the latest request, by any user.
type period struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

func (p *period) include(t time.Time) {
	if p.From.IsZero() || t.Before(p.From) {
		p.From = t
	}
	if t.After(p.To) {
		p.To = t
	}
}

type File struct {
	Path  string `json:"path"`
	Lines int    `json:"lines"`
	// Requests counts those of the wanted users that no earlier file had.
	Requests int `json:"requests"`
	period
	// BadLines counts the lines that could not be read, and FirstBadLines names some of them.
	BadLines      int       `json:"badLines"`
	FirstBadLines []BadLine `json:"firstBadLines,omitempty"`
	lastBadLine   int
}

// BadLine is a line that could not be read. Its cause never quotes it: a log may hold Secrets.
type BadLine struct {
	Line  int    `json:"line"`
	Cause string `json:"cause"`
}

func (f *File) addBadLine(line int, cause error) {
	if line != f.lastBadLine {
		f.BadLines, f.lastBadLine = f.BadLines+1, line
	}
	// Text such as a date starts as a JSON number, so the last cause on a line is the true one.
	if f.BadLines <= mostNamed {
		f.FirstBadLines = append(f.FirstBadLines[:f.BadLines-1], BadLine{line, cause.Error()})
	}
}

// HasBadLines reports whether a part of the logs could not be read.
func (s *Summary) HasBadLines() bool {
	return slices.ContainsFunc(s.Files, func(f *File) bool { return f.BadLines > 0 })
}

// Unread names the files that were not read in full, or are empty.
func (s *Summary) Unread() []string {
	var sentences []string
	for _, f := range s.Files {
		if f.BadLines > 0 {
			sentences = append(sentences, fmt.Sprintf("%s of %s could not be read. Line %d: %s",
				words.Counted(f.BadLines, "line"), f.Path, f.FirstBadLines[0].Line, f.FirstBadLines[0].Cause))
		} else if f.From.IsZero() {
			sentences = append(sentences, f.Path+" is empty.")
		}
	}
	return words.Abridge(sentences, mostNamed)
}

func (r *Reader) finish() {
	s := r.summary
	s.NotLogged, s.Caveats = []string{}, s.Unread()
	for i, usual := range usualRequests {
		if !r.sorts[i] {
			s.NotLogged = append(s.NotLogged, usual.name)
		}
	}
	if s.Requests == 0 {
		s.Caveats = append(s.Caveats, "The audit log holds no request of "+r.Whose+". The audit policy must log them at "+
			"the level Metadata or above, and at the stage ResponseComplete.")
	} else if len(s.NotLogged) > 0 {
		s.Caveats = append(s.Caveats, "The audit log holds no "+strings.Join(s.NotLogged, ", no ")+" by "+r.Whose+
			". The audit policy seems to leave those out, or a log is missing, so this answer says nothing about them.")
	}
}

// Describe gives the lines that say what was read.
func (s *Summary) Describe() []string {
	lines := []string{fmt.Sprintf("Audit log: %s, from %s to %s", words.Counted(len(s.Files), "file"),
		s.From.Format(time.RFC3339), s.To.Format(time.RFC3339))}
	for _, rule := range slices.Sorted(maps.Keys(s.Findings)) {
		lines = append(lines, fmt.Sprintf("The log records that %s, in audit mode, objected to %s", rule,
			words.Counted(s.Findings[rule], "request")))
	}
	return lines
}

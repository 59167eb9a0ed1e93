package inspect

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

// Report is a command's answer.
type Report interface {
	// ExitCode is 0 for allowed, clean or listed, 1 for refused or different, and 2 if part is unanswered.
	ExitCode() int
	write(*page)
}

// WriteText writes a report for a person, in colour if out is a terminal.
func WriteText(out io.Writer, report Report) error {
	buffered := bufio.NewWriter(out)
	p := &page{out: buffered, coloured: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
	report.write(p)
	return buffered.Flush()
}

// WriteJSON writes a report for a program. It escapes more than JSON must, since it may reach a terminal too.
func WriteJSON(out io.Writer, report Report) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(report); err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	for _, r := range text.String() {
		if r == '\n' || unicode.IsPrint(r) {
			_, _ = buffered.WriteRune(r) // Flush reports it
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(buffered, `\u%04x`, unit)
		}
	}
	return buffered.Flush()
}

// Printable escapes what could move a terminal's cursor, hide text or fake a line.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// page is the only way for text to reach a report's reader, so that all of it is escaped.
type page struct {
	out      io.Writer
	coloured bool
}

type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
)

func (p *page) paint(c colour, text string) string {
	if text = Printable(text); !p.coloured {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p *page) line(format string, values ...any) {
	fmt.Fprintln(p.out, Printable(fmt.Sprintf(format, values...)))
}

// lead starts a line with words in colour.
func (p *page) lead(c colour, words, format string, values ...any) {
	fmt.Fprint(p.out, p.paint(c, words))
	p.line(format, values...)
}

func (p *page) heading(format string, values ...any) {
	fmt.Fprintf(p.out, "\n%s\n", p.paint(bold, fmt.Sprintf(format, values...)))
}

// notes close a section. Empty ones are left out.
func (p *page) notes(notes ...string) {
	p.line("")
	for _, note := range notes {
		if note != "" {
			p.lead(faint, note, "")
		}
	}
}

// table indents rows and aligns their columns.
func (p *page) table(rows [][]string) {
	columns := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			if cell != "" {
				fmt.Fprint(columns, "\t", Printable(cell))
			}
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
}

// counted is for nouns whose plural adds an s.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// abridge keeps the first of many, and counts the rest.
func abridge(all []string, most int) []string {
	if len(all) <= most+1 {
		return all
	}
	return append(all[:most:most], fmt.Sprintf("and %d more", len(all)-most))
}

// progress rewrites one line of a terminal, and writes nothing elsewhere or for quick work.
type progress struct {
	out   io.Writer
	due   time.Time
	shown bool
}

const progressPause = 200 * time.Millisecond

func newProgress(out io.Writer) *progress {
	if !isTerminal(out) {
		return &progress{}
	}
	return &progress{out: out, due: time.Now().Add(progressPause)}
}

func (m *progress) show(format string, values ...any) {
	if m.out != nil && time.Now().After(m.due) {
		m.due, m.shown = time.Now().Add(progressPause), true
		fmt.Fprint(m.out, "\r\x1b[K", Printable(fmt.Sprintf(format, values...)))
	}
}

func (m *progress) clear() {
	if m.shown {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
}

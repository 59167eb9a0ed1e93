package term

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"example.com/garden-admission/internal/words"
)

type Report interface{ WriteText(*Page) }

// Verdict is a Report that can have another exit code than 0: 1 for refused or different, and 2 if part is unanswered.
type Verdict interface{ ExitCode() int }

// writeText writes a report for a person, in colour if out is a terminal.
func writeText(out io.Writer, report Report) error {
	buffered := bufio.NewWriter(out)
	p := &Page{out: buffered, coloured: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
	report.WriteText(p)
	return buffered.Flush()
}

// writeJSON writes a report for a program. It escapes more than JSON must, since it may reach a terminal too.
func writeJSON(out io.Writer, report Report) error {
	text, err := json.Marshal(report, jsonv1.DefaultOptionsV1(), json.FormatNilSliceAsNull(false),
		jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	for _, r := range string(text) + "\n" {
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

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Page is the only way for text to reach a report's reader, so that all of it is escaped.
type Page struct {
	out      io.Writer
	coloured bool
}

type Colour string

const (
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "1;31"
	Green  Colour = "1;32"
	Yellow Colour = "1;33"
)

func (p *Page) paint(c Colour, text string) string {
	if text = words.Printable(text); !p.coloured {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p *Page) Line(format string, values ...any) {
	fmt.Fprintln(p.out, words.Printable(fmt.Sprintf(format, values...)))
}

// Lead starts a line with words in colour.
func (p *Page) Lead(c Colour, words, format string, values ...any) {
	fmt.Fprint(p.out, p.paint(c, words))
	p.Line(format, values...)
}

func (p *Page) Heading(format string, values ...any) {
	fmt.Fprintf(p.out, "\n%s\n", p.paint(Bold, fmt.Sprintf(format, values...)))
}

// Caveats follow an answer's first line, and say what it leaves out.
func (p *Page) Caveats(caveats ...string) {
	for _, caveat := range caveats {
		p.Lead(Yellow, "  Note:", " %s", caveat)
	}
}

// Notes close a section. Empty ones are left out.
func (p *Page) Notes(notes ...string) {
	p.Line("")
	for _, note := range notes {
		if note != "" {
			p.Lead(Faint, note, "")
		}
	}
}

// Section is a heading and a table of at most so many rows. Without rows it is nothing.
func (p *Page) Section(title string, rows [][]string, most int) {
	if len(rows) > 0 {
		p.Heading("%s", title)
		p.Table(rows[:min(len(rows), most)])
	}
	if len(rows) > most {
		p.Line("  and %d more, which -o json lists", len(rows)-most)
	}
}

// Table indents rows and aligns their columns.
func (p *Page) Table(rows [][]string) {
	columns := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			if cell != "" {
				fmt.Fprint(columns, "\t", words.Printable(cell))
			}
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
}

// Progress rewrites one line of a terminal, and writes nothing elsewhere or for quick work.
type Progress struct {
	out   io.Writer
	due   time.Time
	shown bool
}

const progressPause = 200 * time.Millisecond

func NewProgress(out io.Writer) *Progress {
	if !isTerminal(out) {
		return &Progress{}
	}
	return &Progress{out: out, due: time.Now().Add(progressPause)}
}

func (m *Progress) Show(format string, values ...any) {
	if m.out != nil && time.Now().After(m.due) {
		m.due, m.shown = time.Now().Add(progressPause), true
		fmt.Fprint(m.out, "\r\x1b[K", words.Printable(fmt.Sprintf(format, values...)))
	}
}

func (m *Progress) Clear() {
	if m.shown {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
}

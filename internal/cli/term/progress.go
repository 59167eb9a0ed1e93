package term

import (
	"fmt"
	"io"
	"time"

	"example.com/garden-admission/internal/words"
)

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

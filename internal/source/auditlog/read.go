// Package auditlog streams kube-apiserver's audit log, in constant memory.
package auditlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/garden-admission/internal/decode"
)

const (
	longestLine   = 16 << 20
	mostNamed     = 10
	mostUnderway  = 100_000
	gzipSignature = "\x1f\x8b"
)

// Summary says what a log held.
type Summary struct {
	Lines int `json:"lines"`
	// Requests counts the events that were passed on. From and To are the times of the earliest and the latest.
	Requests int       `json:"requests"`
	From     time.Time `json:"from,omitzero"`
	To       time.Time `json:"to,omitzero"`
	// BadLines counts the lines that could not be read, and FirstBadLines names some of them.
	BadLines      int       `json:"badLines"`
	FirstBadLines []BadLine `json:"firstBadLines,omitempty"`
}

// BadLine is a line that could not be read. Its cause never quotes it: a log may hold Secrets.
type BadLine struct {
	Line  int    `json:"line"`
	Cause string `json:"cause"`
}

func (b BadLine) String() string { return fmt.Sprintf("line %d: %s", b.Line, b.Cause) }

// ReadFile is Read for a path, where - is stdin.
func ReadFile(path string, stdin io.Reader, each func(*Event) error) (Summary, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return Summary{}, fmt.Errorf("audit log: %w", err)
		}
		defer file.Close()
		source = file
	}
	summary, err := Read(source, each)
	if err != nil {
		err = fmt.Errorf("audit log %s: %w", path, err)
	}
	return summary, err
}

// Read calls each once per answered request for a resource, in the order of the log. The log is JSON lines, gzipped
// or not, each an Event or an EventList. It fails if the log breaks off or holds no event, or if each fails.
func Read(source io.Reader, each func(*Event) error) (Summary, error) {
	lines, err := open(source)
	if err != nil {
		return Summary{}, err
	}
	r := &reader{each: each, underway: map[uint64]bool{}, seed: maphash.MakeSeed()}
	var line []byte
	for {
		if line, err = nextLine(lines, line[:0]); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return r.Summary, fmt.Errorf("reading line %d: %w", r.Lines+1, err)
		}
		r.Lines++
		if err := r.line(line); err != nil {
			return r.Summary, err
		}
	}
	switch {
	case r.sawEvent:
		return r.Summary, nil
	case r.BadLines > 0:
		return r.Summary, fmt.Errorf("it holds no audit event; expected one JSON object a line (%s)", r.FirstBadLines[0])
	}
	return r.Summary, errors.New("it is empty")
}

func open(source io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if start, _ := buffered.Peek(len(gzipSignature)); string(start) == gzipSignature { // an error comes again
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		source = unzipped
	}
	return bufio.NewReaderSize(transform.NewReader(source, unicode.BOMOverride(encoding.Nop.NewDecoder())), 64<<10), nil
}

// nextLine appends a line to buffer, but stops appending once it is longer than longestLine.
func nextLine(lines *bufio.Reader, buffer []byte) ([]byte, error) {
	for {
		part, err := lines.ReadSlice('\n')
		if len(buffer) <= longestLine {
			buffer = append(buffer, part...)
		}
		if errors.Is(err, io.EOF) && len(buffer) > 0 {
			return buffer, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return buffer, err
		}
	}
}

type reader struct {
	Summary
	each     func(*Event) error
	sawEvent bool
	// underway holds the IDs of watches, which are logged when they start and again when they end.
	underway map[uint64]bool
	seed     maphash.Seed
}

func (r *reader) bad(cause string) {
	if r.BadLines++; r.BadLines <= mostNamed {
		r.FirstBadLines = append(r.FirstBadLines, BadLine{r.Lines, cause})
	}
}

func (r *reader) line(line []byte) error {
	records, err := parse(line)
	for i := range records {
		event, failure := r.event(&records[i])
		if failure != nil {
			err = failure
		} else if event != nil {
			r.count(event)
			if err := r.each(event); err != nil {
				return err
			}
		}
	}
	if err != nil {
		r.bad(err.Error())
	}
	return nil
}

func parse(line []byte) ([]record, error) {
	if len(line) > longestLine {
		return nil, fmt.Errorf("it is longer than %d MiB", longestLine>>20)
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return nil, nil
	}
	var single record
	if err := decode.Into(line, &single); err != nil {
		return nil, err
	}
	if single.Stage != "" {
		return []record{single}, nil
	}
	var list struct {
		Items []record `json:"items"`
	}
	if err := decode.Into(line, &list); err != nil || list.Items == nil {
		return nil, errNoEvent
	}
	return list.Items, nil
}

var errNoEvent = errors.New("it is not an audit event")

// event gives nil for the stages of a request that add nothing.
func (r *reader) event(logged *record) (*Event, error) {
	if logged.Stage == "" || logged.Verb == "" {
		return nil, errNoEvent
	}
	r.sawEvent = true
	// A client can choose its request's ID, so the ID alone would let it hide one request behind another.
	switch id := maphash.Comparable(r.seed, [...]string{logged.AuditID, logged.Received, logged.RequestURI}); {
	case logged.Stage == "RequestReceived":
		return nil, nil
	case logged.Stage == "ResponseStarted":
		if len(r.underway) >= mostUnderway { // some then count twice, and none is lost
			clear(r.underway)
		}
		r.underway[id] = true
	case r.underway[id]:
		delete(r.underway, id)
		return nil, nil
	}
	return logged.event(r.Lines)
}

func (r *reader) count(e *Event) {
	if r.Requests++; r.Requests == 1 || e.Time.Before(r.From) {
		r.From = e.Time
	}
	if e.Time.After(r.To) {
		r.To = e.Time
	}
}

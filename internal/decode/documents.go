package decode

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const blockSize = 64 << 10

// Documents yields each document of a YAML or JSON file that is not empty: the line of its first content, and its text
// from there on, in UTF-8. The caller reads the text to its end, and meets any error of the file there.
//
// Kubernetes' YAMLReader would hold a whole dump in memory, counts no lines, and can lose a file's last line.
func Documents(file io.Reader) iter.Seq2[int, io.Reader] {
	return func(yield func(int, io.Reader) bool) {
		text := transform.NewReader(bufio.NewReaderSize(file, blockSize), unicode.BOMOverride(transform.Nop))
		s := &splitter{lines: bufio.NewScanner(text)}
		s.lines.Split(scanLineOrBlock)
		for ; !s.endOfFile; s.endOfDocument = false {
			for s.fill() && !s.midLine && isPreamble(s.unread) {
				s.unread = nil
			}
			if (s.fill() || s.lines.Err() != nil) && !yield(s.line, s) {
				return
			}
		}
	}
}

// splitter reads up to the next --- or ... line.
type splitter struct {
	lines                             *bufio.Scanner
	line                              int
	unread                            []byte
	midLine, endOfDocument, endOfFile bool
}

func (s *splitter) Read(p []byte) (n int, err error) {
	for n < len(p) && s.fill() {
		copied := copy(p[n:], s.unread)
		n, s.unread = n+copied, s.unread[copied:]
	}
	if n < len(p) {
		err = cmp.Or(s.lines.Err(), io.EOF)
	}
	return n, err
}

// fill reports whether the document has more text.
func (s *splitter) fill() bool {
	for len(s.unread) == 0 && !s.endOfDocument {
		s.endOfFile = !s.lines.Scan()
		s.unread, s.endOfDocument = s.lines.Bytes(), s.endOfFile
		if !s.midLine {
			s.startLine()
		}
		s.midLine = !bytes.HasSuffix(s.unread, []byte("\n"))
	}
	return !s.endOfDocument
}

func (s *splitter) startLine() {
	s.line++
	// A file that was appended to another brings its byte order mark and its directive along.
	line := bytes.TrimPrefix(s.unread, []byte("\uFEFF"))
	switch start := string(line[:min(3, len(line))]); {
	case start == "%YA":
		line = []byte("\n")
	case (start == "---" || start == "...") && (len(line) == 3 || line[3] <= ' '):
		line, s.endOfDocument = bytes.TrimLeft(line[3:], " \t"), true
	}
	s.unread = line
}

func isPreamble(line []byte) bool {
	content := bytes.TrimSpace(line)
	return len(content) == 0 || content[0] == '#' || line[0] == '%'
}

// scanLineOrBlock keeps line ends, and gives a long line in parts. To YAML, a carriage return alone ends a line too.
func scanLineOrBlock(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	line := data[:cmp.Or(end, len(data))]
	if i := bytes.IndexByte(line, '\r'); i >= 0 && i+1 < len(line) && line[i+1] != '\n' {
		line, line[i] = line[:i+1], '\n'
	} else if len(line) == 0 || end == 0 && !atEOF && len(line) < blockSize/2 {
		return 0, nil, nil
	}
	return len(line), line, nil
}

// ReadFile refuses a file past a limit without reading all of it.
func ReadFile(name string, limit int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, limit)
}

// ReadAll is ReadFile for a reader.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", limit>>10)
	}
	return content, err
}

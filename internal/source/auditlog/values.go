package auditlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	largestValue  = 64 << 20
	chunk         = 16 << 10
	gzipSignature = "\x1f\x8b"
)

var (
	newline     = []byte("\n")
	errTooLarge = fmt.Errorf("a JSON value is larger than %d MiB, so reading stops. Split it with: %s", largestValue>>20,
		unwrapCommand)
	errCutOff  = errors.New("it breaks off")
	errNotJSON = errors.New("it is not JSON, or is cut off. If text precedes each event, remove it with: " + trimCommand)
)

// eachValue visits the JSON values of a stream, or the elements of those that are arrays, with the line on which each
// starts. Text that is not JSON is visited as an error, and reading goes on with the next line.
func eachValue(source io.Reader, visit func(line int, value []byte, err error) error) (lines int, err error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if start, _ := buffered.Peek(len(gzipSignature)); string(start) == gzipSignature { // an error comes again
		if source, err = gzip.NewReader(buffered); err != nil {
			return 0, visit(1, nil, err)
		}
	}
	in := &input{rest: bufio.NewReader(transform.NewReader(source, unicode.BOMOverride(encoding.Nop.NewDecoder())))}
	for decoder := in.newDecoder(); ; in.valueSize = 0 {
		var value []byte
		if kind := decoder.PeekKind(); kind == '[' || kind == ']' { // an array can be as large as the log
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		unread := decoder.UnreadBuffer()
		if err != nil && decoder.StackDepth() > 0 {
			unread = bytes.TrimLeft(unread, ", \t\r\n")
		} else if err != nil {
			unread = bytes.TrimLeft(unread, " \t\r\n")
		}
		line := 1 + in.lines - bytes.Count(unread, newline) - bytes.Count(value, newline)
		_, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case err == nil && value == nil:
			continue
		case err == nil:
			err = visit(line, value, nil)
		case errors.Is(err, io.EOF):
			return in.lines, nil
		case errors.Is(err, errTooLarge):
			return in.lines, visit(line, nil, errTooLarge)
		case !isSyntax:
			return in.lines, visit(line, nil, fmt.Errorf("the rest cannot be read: %w", errors.Unwrap(err)))
		case errors.Is(err, io.ErrUnexpectedEOF):
			err, decoder = visit(line, nil, errCutOff), in.skipLine(unread)
		default:
			err, decoder = visit(line, nil, errNotJSON), in.skipLine(unread)
		}
		if err != nil {
			return in.lines, err
		}
	}
}

// input feeds a decoder. It counts lines, and bounds the size of a value, which a decoder holds whole.
type input struct {
	rest             io.Reader
	lines, valueSize int
}

func (in *input) Read(buffer []byte) (int, error) {
	if in.valueSize > largestValue {
		return 0, errTooLarge
	}
	n, err := in.rest.Read(buffer[:min(len(buffer), chunk)])
	in.lines += bytes.Count(buffer[:n], newline)
	in.valueSize += n
	return n, err
}

func (in *input) newDecoder() *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// skipLine takes back what a decoder has not used, and gives a new decoder that starts on the next line.
func (in *input) skipLine(unread []byte) *jsontext.Decoder {
	in.lines -= bytes.Count(unread, newline)
	in.rest = io.MultiReader(bytes.NewReader(unread), in.rest)
	for next := []byte{0}; next[0] != '\n'; {
		if _, err := io.ReadFull(in, next); err != nil { // the new decoder meets it again
			break
		}
	}
	return in.newDecoder()
}

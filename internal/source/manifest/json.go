package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/garden-admission/internal/decode"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// sniffJSON tells JSON from YAML, which may start with a bracket too, and gives that bracket.
func sniffJSON(start []byte) (opening byte, isJSON bool) {
	start = bytes.TrimSpace(start)
	if len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return 0, false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(start), lenient)
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return start[0], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// readJSON reads objects one after the other, or one array of them, holding one item at a time.
func readJSON(place Document, text io.Reader, opening byte, visit func(Document) error) error {
	if opening == '[' {
		text = io.MultiReader(strings.NewReader(`{"items":`), text, strings.NewReader("}"))
	}
	lines := &lineCounter{source: text}
	stream := decode.NewStream(lines)
	for {
		u := &unpacker{place: place, visit: visit}
		var refusal error
		rest, err := stream.List(func(item []byte) error {
			refusal = u.item(item)
			return refusal
		})
		syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case refusal != nil:
			return refusal
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("%s:%d: the JSON ends too early", place.File, lines.at(lines.read))
		case isSyntax:
			return fmt.Errorf("%s:%d: invalid JSON", place.File, lines.at(syntax.ByteOffset))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", place.File, err)
		}
		if err := u.finish(rest); err != nil {
			return err
		}
	}
}

// lineCounter knows the line of any offset in the block that was read last, which is where a decoder fails.
type lineCounter struct {
	source   io.Reader
	read     int64
	newlines int
	last     []byte
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	if n > 0 {
		c.last = append(c.last[:0], p[:n]...)
		c.read += int64(n)
		c.newlines += bytes.Count(c.last, newline)
	}
	return n, err
}

var newline = []byte("\n")

func (c *lineCounter) at(offset int64) int {
	after := min(max(c.read-offset, 0), int64(len(c.last)))
	return 1 + c.newlines - bytes.Count(c.last[int64(len(c.last))-after:], newline)
}

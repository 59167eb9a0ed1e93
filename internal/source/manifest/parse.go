package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/garden-admission/internal/decode"
)

const (
	// largestYAML bounds a YAML document that cannot be cut into batches.
	largestYAML = 16 << 20
	// largestObject is more than an API server takes.
	largestObject = 3 << 20
	// batchSize is how much of a YAML List is parsed at once. A parser needs over twenty times its input, so a dump of
	// 10,000 Shoots would take more than 4 GiB in one piece.
	batchSize = 1 << 20
)

func ReadFile(name string, file io.Reader, visit func(Document) error) error {
	expansion := 0
	for line, text := range decode.Documents(file) {
		sniffed := largestYAML
		if line == 1 { // as in a dump, for which memory matters
			sniffed = largestObject
		}
		start, err := io.ReadAll(io.LimitReader(text, int64(sniffed)))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		u := &unpacker{place: Document{File: name, Line: line}, visit: visit, expansion: &expansion}
		jsonLines, isJSON := sniffJSON(start)
		if whole := io.MultiReader(bytes.NewReader(start), text); isJSON {
			err = u.readJSON(whole, bytes.TrimSpace(start)[0])
		} else {
			err = u.readYAML(whole)
		}
		if broken, ok := errors.AsType[*decode.LineError](err); ok {
			if broken.Line < line+jsonLines { // it got further as JSON
				broken = &decode.LineError{Line: line + jsonLines, Cause: "invalid JSON"}
			}
			return fmt.Errorf("%s:%d: %s", name, broken.Line, broken.Cause)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// sniffJSON tells JSON from YAML, which may start with a bracket too. For YAML it says how many lines pass for JSON.
func sniffJSON(start []byte) (lines int, isJSON bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(start), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	if opening := decoder.PeekKind(); opening != '{' && opening != '[' {
		return 0, false
	}
	for {
		_, err := decoder.ReadValue()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
			return bytes.Count(start[:syntax.ByteOffset], []byte("\n")), false
		} else if err != nil {
			return 0, true
		}
	}
}

// readJSON reads objects one after the other, or one array of them, holding one item at a time.
func (u *unpacker) readJSON(text io.Reader, opening byte) error {
	if u.place.Line == 1 {
		u.place.Line = 0
	}
	for stream := newStream(text, opening); ; {
		rest, err := u.takeItems(stream)
		if err == nil {
			err = u.finish(rest)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

var itemsKey = regexp.MustCompile(`^items:\s*(#.*)?$`)

// readYAML parses a List in batches: once the items read so far pass batchSize, it parses them and drops their text.
func (u *unpacker) readYAML(document io.Reader) error {
	var (
		text, dash []byte // dash is how each item starts: its indentation and "- "
		itemsAt    int    // where the items start in text, or 0 outside them
	)
	firstLine := u.place.Line // as it would be, had no lines been dropped from text
	lines := bufio.NewScanner(document)
	lines.Buffer(nil, largestYAML)
	for lines.Scan() && len(text) <= largestYAML {
		line := lines.Bytes()
		content := bytes.TrimLeft(line, " \t")
		switch indent := len(line) - len(content); {
		case len(content) == 0 || content[0] == '#' || dash != nil && indent > len(dash)-2:
		case itemsAt == 0:
			if dash == nil && itemsKey.Match(line) {
				itemsAt = len(text) + len(line) + 1
			}
		case dash == nil && content[0] == '-':
			dash = append(bytes.Clone(line[:indent]), "- "...)
		case dash == nil || !bytes.HasPrefix(append(line[:len(line):len(line)], ' '), dash):
			itemsAt = 0
		case len(text)-itemsAt > batchSize:
			if _, err := u.takeYAML(text, firstLine); err != nil {
				return err
			}
			text, firstLine = text[:itemsAt], firstLine+bytes.Count(text[itemsAt:], []byte("\n"))
		}
		text = append(append(text, line...), '\n')
	}
	if len(text) > largestYAML || errors.Is(lines.Err(), bufio.ErrTooLong) {
		return &decode.LineError{Line: u.place.Line,
			Cause: "the YAML document is larger than 16 MiB; only a List in block style, or JSON, may be"}
	} else if lines.Err() != nil {
		return fmt.Errorf("%s: %w", u.place.File, lines.Err())
	}
	rest, err := u.takeYAML(text, firstLine)
	if err != nil || string(rest) == "null" {
		return err
	}
	return u.finish(rest)
}

// takeYAML is takeItems for YAML.
func (u *unpacker) takeYAML(text []byte, firstLine int) (rest []byte, err error) {
	value, repeated, err := decode.DocumentToJSON(text, firstLine)
	if err != nil {
		return nil, err
	}
	// Without aliases, JSON takes at most six bytes for one.
	if *u.expansion += max(0, len(value)-6*len(text)); *u.expansion > largestYAML {
		return nil, &decode.LineError{Line: u.place.Line, Cause: "the file's aliases add more than 16 MiB"}
	}
	for _, key := range repeated {
		if u.place.RepeatedKey = key.Line; key.HidesObject && bytes.Contains(text, []byte("apiVersion")) {
			return nil, &decode.LineError{Line: key.Line, Cause: "a key is repeated; is a --- missing between two objects?"}
		}
	}
	if value[0] != '{' && value[0] != '[' {
		return value, nil
	}
	return u.takeItems(newStream(bytes.NewReader(value), value[0]))
}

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
	// batch is how much of a List's items is parsed at once. A parser needs some fifty times its input.
	batch = 1 << 20
	// largestPiece bounds what cannot be cut into batches.
	largestPiece = 16 << 20
)

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	itemsKey  = regexp.MustCompile(`^items:\s*(#.*)?$`)
)

// yamlFile cuts a file into documents, and the items of a large List into batches, by their indentation.
type yamlFile struct {
	name  string
	visit func(Document) error
	line  int
	yamlDocument
}

type yamlDocument struct {
	// text is what has been read and not yet parsed. It starts on line first.
	text  []byte
	first int
	// unpacker is nil until the first line with content.
	unpacker *unpacker
	// inItems says that the present line is below the key items. They start at itemsAt in text, on line itemsLine
	// if nothing has been cut, and their dashes are in the column dash, or -1 before the first.
	inItems                  bool
	itemsAt, itemsLine, dash int
	// cutLines have been parsed and taken out of text, at itemsAt.
	cutLines int
}

func readYAML(name string, text io.Reader, visit func(Document) error) error {
	f := &yamlFile{name: name, visit: visit, yamlDocument: yamlDocument{first: 1}}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, largestPiece)
	for lines.Scan() {
		for line := range bytes.SplitSeq(lines.Bytes(), carriageReturn) { // to YAML, one alone ends a line too
			f.line++
			if err := f.take(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return f.tooLarge(f.line + 1)
	} else if lines.Err() != nil {
		return fmt.Errorf("%s: %w", name, lines.Err())
	}
	return f.endDocument()
}

func (f *yamlFile) tooLarge(line int) error {
	return fmt.Errorf("%s:%d: the YAML document is larger than 16 MiB; only a List in block style, or JSON, may be",
		f.name, line)
}

func (f *yamlFile) take(line []byte) error {
	line = bytes.TrimPrefix(line, byteOrderMark) // of a file that was appended to another
	if len(line) >= 3 && (line[0] == '-' || line[0] == '.') && separator.Match(line) {
		if err := f.endDocument(); err != nil {
			return err
		}
		line = bytes.TrimSpace(line[3:])
	}
	content := bytes.TrimLeft(line, " \t")
	switch {
	case len(content) == 0 || content[0] == '#':
	case line[0] == '%' && f.unpacker == nil: // a directive
		line = nil
	default:
		if f.unpacker == nil {
			f.unpacker = &unpacker{place: Document{File: f.name, Line: f.line}, visit: f.visit}
		}
		if err := f.followItems(content, len(line)-len(content)); err != nil {
			return err
		}
	}
	if f.text = append(append(f.text, line...), '\n'); len(f.text) > largestPiece {
		return f.tooLarge(f.first)
	}
	return nil
}

var byteOrderMark, carriageReturn = []byte("\uFEFF"), []byte("\r")

// followItems sees each line with content before it joins the text.
func (f *yamlFile) followItems(content []byte, column int) error {
	isEntry := content[0] == '-' && (len(content) == 1 || content[1] == ' ')
	switch {
	case !f.inItems:
		if column == 0 && f.cutLines == 0 && itemsKey.Match(content) {
			f.inItems, f.dash = true, -1
		}
	case f.dash < 0:
		f.inItems, f.itemsAt, f.itemsLine, f.dash = isEntry, len(f.text), f.line, column
	case column > f.dash:
	case column < f.dash || !isEntry:
		f.inItems = false
	case len(f.text)-f.itemsAt > batch:
		return f.cutItems()
	}
	return nil
}

func (f *yamlFile) cutItems() error {
	first := f.itemsLine + f.cutLines
	array, err := yamlToJSON(f.name, f.text[f.itemsAt:], func(line int) int { return first + line - 1 })
	if err != nil {
		return err
	}
	f.text, f.cutLines = f.text[:f.itemsAt], f.line-f.itemsLine
	return f.unpackArray(array)
}

func (f *yamlFile) unpackArray(array []byte) error {
	var items []decode.Raw
	if err := decode.Into(array, &items); err != nil {
		return fmt.Errorf("%s: %w", f.unpacker.place.Position(), err)
	}
	for _, item := range items {
		if len(item) > 0 {
			if err := f.unpacker.item(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *yamlFile) endDocument() error {
	defer func() { f.yamlDocument = yamlDocument{text: f.text[:0], first: f.line} }()
	if f.unpacker == nil {
		return nil
	}
	value := bytes.TrimSpace(f.text)
	if !jsontext.Value(value).IsValid(lenient) { // YAML parsers refuse some of JSON's escapes
		var err error
		if value, err = yamlToJSON(f.name, f.text, f.lineInFile); err != nil {
			return err
		}
	}
	switch value[0] {
	case 'n':
		return nil
	case '[':
		if err := f.unpackArray(value); err != nil {
			return err
		}
		return f.unpacker.finish([]byte("{}"))
	case '{':
		rest, err := decode.NewStream(bytes.NewReader(value)).List(f.unpacker.item)
		if err != nil {
			return err
		}
		return f.unpacker.finish(rest)
	}
	return f.unpacker.finish(value)
}

func (f *yamlFile) lineInFile(line int) int {
	if line += f.first - 1; line >= f.itemsLine {
		return line + f.cutLines
	}
	return line
}

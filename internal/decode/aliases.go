package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

var (
	errAliases      = limitError("with its aliases expanded, it has more than 1 MiB or 50,000 entries")
	errTagDirective = limitError("it has a %TAG directive, which is not supported")
	errAmbiguous    = limitError("its aliases cannot be measured, because YAML parsers disagree about it")
)

// The parser copies a tagDirective's prefix into every tag that uses it.
var tagDirective = regexp.MustCompile(`(^|[\n\r\x{85}\x{2028}\x{2029}\x{feff}])%TAG[ \t]`)

// CheckYAML refuses YAML that takes far more to decode than its length suggests. Call it before any YAML parser sees
// a file. It leaves syntax errors to that parser, and its own errors never quote the text.
func CheckYAML(text []byte) error { return checkExpansion(asUTF8(text), extent{}) }

// asUTF8 lets a scan for bytes see what the parsers see, which also read UTF-16.
func asUTF8(text []byte) []byte {
	if bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff}) {
		text, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(text) // it replaces mistakes
	}
	return text
}

func mayHaveAliases(text []byte) bool {
	return bytes.IndexByte(text, '&') >= 0 && bytes.IndexByte(text, '*') >= 0 && !json.Valid(text)
}

// extent is the length of a value's scalars, and the number of its lists' and mappings' entries.
type extent struct{ bytes, entries int }

func (e *extent) add(other extent) { e.bytes, e.entries = e.bytes+other.bytes, e.entries+other.entries }

// checkExpansion adds what aliases stand for to used. Version 3 of the parser can show aliases without expanding them;
// version 2, which Kubernetes decodes with, cannot.
func checkExpansion(text []byte, used extent) error {
	if bytes.Contains(text, []byte("%TAG")) && tagDirective.Match(text) {
		return errTagDirective
	}
	if !mayHaveAliases(text) {
		return nil
	}
	e := expansion{used, map[*yaml.Node]extent{}}
	for parser, count := yaml.NewDecoder(bytes.NewReader(text)), 1; ; count++ {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case err == nil:
			if _, fits := e.measure(&document); !fits {
				return errAliases
			}
		case !errors.Is(err, io.EOF) && version2Parses(text, count):
			return errAmbiguous
		default:
			return nil
		}
	}
}

type expansion struct {
	used    extent
	anchors map[*yaml.Node]extent
}

func (e *expansion) measure(node *yaml.Node) (size extent, fits bool) {
	if node.Kind == yaml.AliasNode {
		size, measured := e.anchors[node.Alias] // or the alias lies inside what it stands for
		e.used.add(size)
		return size, measured && e.used.bytes <= LargestDocument && e.used.entries <= mostEntries
	}
	size = extent{len(node.Value), len(node.Content)}
	if node.Kind == yaml.MappingNode {
		size.entries /= 2
	}
	for _, child := range node.Content {
		childSize, fits := e.measure(child)
		if !fits {
			return size, false
		}
		size.add(childSize)
	}
	if node.Anchor != "" {
		e.anchors[node] = size
	}
	return size, true
}

func version2Parses(text []byte, documents int) bool {
	parser := yamlv2.NewDecoder(bytes.NewReader(text))
	for range documents {
		err := parser.Decode(new(bool)) // no list or mapping fits, so nothing is expanded
		if _, isWrongType := errors.AsType[*yamlv2.TypeError](err); err != nil && !isWrongType {
			return false
		}
	}
	return true
}

package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v2"
	yamltree "go.yaml.in/yaml/v3"
)

// LineError says what is wrong with a file, and never quotes it.
type LineError struct {
	Line  int
	Cause string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// RepeatedKey is a key that a mapping has had before.
type RepeatedKey struct {
	Name string
	Line int
	// HidesObject says that the mapping is two objects, of which only the last is left.
	HidesObject bool
}

// DocumentToJSON reads a YAML document as kubectl does, so the last of a repeated key counts. Unlike kubectl it
// reports those keys, and refuses text after the document's end. The document starts on the given line of its file.
func DocumentToJSON(text []byte, firstLine int) (converted []byte, repeated []RepeatedKey, err error) {
	if err := CheckYAML(text); err != nil {
		return nil, nil, &LineError{firstLine, err.Error()}
	}
	value, err := parseDocument(text, true)
	if _, repeatsKey := errors.AsType[*yaml.TypeError](err); repeatsKey {
		var tree yamltree.Node // unlike the strict parser, it can tell a repeated key from one that overrides a merge
		if value, err = parseDocument(text, false); err == nil {
			err = yamltree.Unmarshal(text, &tree)
			repeated = repeatedKeys(nil, &tree, firstLine-1, true)
		}
	}
	if err != nil {
		line, cause := explainYAML(err, text)
		return nil, nil, &LineError{firstLine + line - 1, cause}
	}
	converted, err = json.Marshal(withStringKeys(value))
	return converted, repeated, err
}

func parseDocument(text []byte, strict bool) (value any, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(strict)
	if err = decoder.Decode(&value); err == nil {
		if err = decoder.Decode(new(any)); err == nil {
			err = errors.New("<document start>")
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return value, err
}

// IsTwoObjects tells from how often each key occurs whether a mapping is two objects that lack a separator.
func IsTwoObjects(count map[string]int) bool {
	return count["items"] > 1 || count["metadata"] > 1 && count["kind"] != 1 || min(count["kind"], count["apiVersion"]) > 1
}

// repeatedKeys appends to found. Objects can be at the top, and among the items of a List.
func repeatedKeys(found []RepeatedKey, node *yamltree.Node, linesBefore int, mayBeObject bool) []RepeatedKey {
	count := map[string]int{}
	for i, child := range node.Content {
		switch {
		case node.Kind != yamltree.MappingNode:
			found = repeatedKeys(found, child, linesBefore, mayBeObject)
		case i%2 == 1:
			found = repeatedKeys(found, child, linesBefore, mayBeObject && node.Content[i-1].Value == "items")
		case child.Value != "<<":
			if count[child.Value]++; count[child.Value] > 1 {
				found = append(found, RepeatedKey{child.Value, linesBefore + child.Line, mayBeObject && IsTwoObjects(count)})
			}
		}
	}
	return found
}

func withStringKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			name, isString := key.(string)
			if !isString {
				name = fmt.Sprint(key)
			}
			object[name] = withStringKeys(member)
		}
		return object
	case []any:
		for i := range value {
			value[i] = withStringKeys(value[i])
		}
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return fmt.Sprint(value)
		}
	}
	return value
}

var errorLine = regexp.MustCompile(`^yaml: line (\d+): `)

// yamlCauses words the parser's complaints, because some of them quote the input.
var yamlCauses = [][2]string{
	{"unknown anchor", "an alias has no anchor; in a List over 1 MiB, both must be in one item"},
	{"excessive aliasing", "its aliases expand too far"},
	{"max depth", "it is nested too deeply"},
	{"tab character", "a tab is used to indent"},
	{"cannot start any token", "a tab is used to indent, or a value needs quotes"},
	{"mapping values are not allowed", "a line is indented wrongly, or a value with a colon needs quotes"},
	{"unexpected end of stream", "a quote is not closed"},
	{"did not find expected ',' or", "a comma or a closing bracket is missing"},
	{"did not find expected key", "a line is indented wrongly, or a quote is misplaced"},
	{"did not find expected '-'", "a line is indented wrongly"},
	{"could not find expected ':'", "a key has no colon"},
	{"<document start>", "text follows the end of the document"},
	{"UTF-8", "it is not text in UTF-8"},
	{"control characters", "it holds control characters; is it compressed, or no text at all?"},
}

// explainYAML gives line 1 where the parser names none.
func explainYAML(err error, text []byte) (line int, cause string) {
	line, cause = 1, "neither YAML nor JSON"
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1]) // digits
	}
	for _, known := range yamlCauses {
		if strings.Contains(err.Error(), known[0]) {
			cause += ": " + known[1]
			break
		}
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return 1, "neither YAML nor JSON: it starts with a Markdown fence"
	}
	for _, suspect := range [][2]string{{"{{", "if it is a template, render it first"},
		{"\u00a0", "it holds a no-break space"}, {" // ", "only # starts a comment"}} {
		if bytes.Contains(text, []byte(suspect[0])) {
			cause += " (" + suspect[1] + ")"
		}
	}
	return line, cause
}

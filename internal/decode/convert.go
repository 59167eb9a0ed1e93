package decode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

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
		broken := cmp.Or(SyntaxError(err), &LineError{1, "an alias, a tag or a key is invalid"})
		if bytes.Contains(text, []byte("{{")) {
			broken.Cause += " (if it is a template, render it first)"
		}
		return nil, nil, &LineError{firstLine + broken.Line - 1, "neither YAML nor JSON: " + broken.Cause}
	}
	converted, err = json.Marshal(withStringKeys(value))
	return converted, repeated, err
}

func parseDocument(text []byte, strict bool) (value any, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(strict)
	if err = decoder.Decode(&value); err == nil {
		if err = decoder.Decode(new(any)); err == nil {
			err = errors.New("yaml: found a second document")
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

// syntaxMessage matches the YAML parser's fixed messages, which leave out the line if it is the first.
// Its other messages quote the input.
var syntaxMessage = regexp.MustCompile(
	`^yaml: (?:line (\d+): )?((?:did not|could not|found|mapping|block|control|exceeded|invalid \w+ UTF-8) .*)`)

// SyntaxError gives the line and cause of a YAML parser's error about syntax, and nil for any other error.
func SyntaxError(err error) *LineError {
	match := syntaxMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	line, _ := strconv.Atoi(match[1]) // digits, or nothing
	return &LineError{max(line, 1), match[2]}
}

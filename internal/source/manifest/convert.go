package manifest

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

	yaml "go.yaml.in/yaml/v2"
)

// yamlToJSON reads one document with kubectl's parser. Unlike kubectl it loses nothing in silence: neither text
// after the document's end, nor the first of two objects that lack a --- between them.
func yamlToJSON(file string, text []byte, lineInFile func(int) int) ([]byte, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(!bytes.Contains(text, []byte("<<:"))) // a merge repeats keys on purpose
	var value, more any
	err := decoder.Decode(&value)
	if _, repeatsKey := errors.AsType[*yaml.TypeError](err); repeatsKey && !bytes.Contains(text, []byte("apiVersion")) {
		err = nil // some other program's file
	}
	if err == nil {
		err = decoder.Decode(&more)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line, cause := explainYAML(err, text)
		return nil, fmt.Errorf("%s:%d: %s", file, lineInFile(line), cause)
	}
	return json.Marshal(withStringKeys(value))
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

var errorLine = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?line (\d+): `)

// yamlCauses words the parser's complaints, because some of them quote the input.
var yamlCauses = [][2]string{
	{"already set in map", "a key is repeated; is a --- missing between two objects?"},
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
	if bytes.Contains(text, []byte("{{")) {
		cause += " (if it is a template, render it first)"
	}
	return line, cause
}

package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"example.com/garden-admission/internal/decode"
)

const (
	mostKeys       = 1000
	deepestNesting = 50
)

// converted is a YAML document as JSON. Unlike sigs.k8s.io/yaml it remembers how each scalar was typed, so that a text
// field gets 1.30 and not 1.3.
type converted struct {
	json []byte
	// typed is indexed by the offset at which the scalar ends in json.
	typed map[int64]string
}

func convert(text []byte) (converted, error) {
	root, err := onlyDocument(text)
	if err != nil {
		return converted{}, err
	}
	if root == nil || root.Kind != yaml.MappingNode {
		return converted{}, fmt.Errorf("expected a mapping that starts with apiVersion: %s", APIVersion)
	}
	if err := checkLimits(root, 0); err != nil {
		return converted{}, err
	}
	c := converted{typed: map[int64]string{}}
	c.json, err = json.Marshal(root, json.Deterministic(true), json.WithMarshalers(json.MarshalToFunc(c.encode)))
	return c, errors.Unwrap(err)
}

func onlyDocument(content []byte) (root *yaml.Node, err error) {
	for line, part := range decode.Documents(bytes.NewReader(content)) {
		text, err := io.ReadAll(part)
		if trimmed := string(bytes.TrimSpace(text)); trimmed == "null" || trimmed == "~" {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("line %d: a second document; a file describes one Garden or one Seed", line)
		}
		if err := cmp.Or(err, decode.CheckYAML(text)); err != nil {
			return nil, err
		}
		var document yaml.Node
		// The blank lines make the parser count lines as the file does.
		parser := yaml.NewDecoder(strings.NewReader(strings.Repeat("\n", line-1) + string(text)))
		if err = parser.Decode(&document); err == nil {
			// Only a second read finds text that follows a JSON object.
			err = parser.Decode(new(yaml.Node))
		}
		if !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%w (common causes: a tab, a non-breaking space, a pasted code fence, a missing quote)",
				cmp.Or(err, errors.New("a second document")))
		}
		if root = &document; len(document.Content) > 0 {
			root = document.Content[0]
		}
	}
	return root, nil
}

// checkLimits refuses what takes the YAML library quadratic time: wide mappings, repeated keys and deep nesting.
func checkLimits(node *yaml.Node, depth int) error {
	if depth > deepestNesting {
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", node.Line, deepestNesting)
	}
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if first, repeated := lines[child.Value]; repeated {
				return fmt.Errorf("line %d: mapping key %q already defined at line %d", child.Line, child.Value, first)
			}
			if lines[child.Value] = child.Line; len(lines) > mostKeys {
				return fmt.Errorf("line %d: a mapping has more than the limit of %d keys", child.Line, mostKeys)
			}
		}
		if err := checkLimits(cmp.Or(child.Alias, child), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c converted) encode(out *jsontext.Encoder, node *yaml.Node) error {
	switch node = cmp.Or(node.Alias, node); node.Kind {
	case yaml.SequenceNode:
		return json.MarshalEncode(out, node.Content)
	case yaml.MappingNode:
		var entries map[string]yaml.Node
		if node.Decode(&entries) != nil {
			return fmt.Errorf("line %d: a key is not text, or << merges something that is not a mapping", node.Line)
		}
		return json.MarshalEncode(out, entries)
	}
	err := json.MarshalEncode(out, scalar(node))
	c.typed[out.OutputOffset()] = node.Value
	return err
}

// scalar leaves as text what JSON has no type for, and 010, which YAML would read as eight.
func scalar(node *yaml.Node) (value any) {
	if node.Decode(&value) == nil {
		switch number := value.(type) {
		case nil, bool:
			return value
		case int, uint64:
			if digits := strings.TrimLeft(node.Value, "+-"); digits == "0" || !strings.HasPrefix(digits, "0") {
				return value
			}
		case float64:
			if !math.IsInf(number, 0) && !math.IsNaN(number) {
				return value
			}
		}
	}
	return node.Value
}

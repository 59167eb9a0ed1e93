// Package input reads the installer's file strictly and reports every fault with its field path.
package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/bind"
)

// APIVersion is the version of the file's format.
const APIVersion = "garden-installer/v1alpha1"

// MaxBytes limits the file, and each file that it names.
const MaxBytes = 256 << 10

const (
	mostKeys       = 1000
	deepestNesting = 50
	mostFaults     = 100
)

// Header starts every file.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Values are what a file holds.
type Values interface {
	// Complete fills in defaults, reads the files that are named relative to folder, and returns every fault.
	Complete(folder string) field.ErrorList
}

// Document is a parsed file.
type Document struct {
	Header
	root *yaml.Node
}

// Parse reads one YAML or JSON document. Empty documents around it do not count.
func Parse(r io.Reader) (*Document, error) {
	content, err := readLimited(r)
	if err != nil {
		return nil, err
	}
	root, err := onlyDocument(content)
	if err != nil {
		return nil, err
	}
	if root == nil || root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("expected a mapping that starts with apiVersion: %s", APIVersion)
	}
	if err := checkShape(root, 0); err != nil {
		return nil, err
	}
	var top map[string]any
	if err := root.Decode(&top); err != nil {
		return nil, err
	}
	document := &Document{root: root}
	document.APIVersion, _ = top["apiVersion"].(string)
	document.Kind, _ = top["kind"].(string)
	if document.APIVersion != APIVersion {
		return nil, field.NotSupported(field.NewPath("apiVersion"), document.APIVersion, []string{APIVersion})
	}
	return document, nil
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
			// More text after a JSON object or a flow mapping shows only now.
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

// checkShape refuses what takes the YAML library quadratic time: wide mappings, repeated keys and deep nesting.
func checkShape(node *yaml.Node, depth int) error {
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
		if err := checkShape(cmp.Or(child.Alias, child), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Into fills and checks values. The error has one line per fault.
func (d *Document) Into(values Values, folder string) error {
	typeFaults := bind.YAML(d.root, values)
	var lines []string
	for _, fault := range typeFaults {
		lines = append(lines, fmt.Sprintf("%s: %s (line %d)", fault.Path, fault.Problem, fault.Line))
	}
	var faults field.ErrorList
	if len(typeFaults) <= mostFaults {
		faults = values.Complete(folder)
	}
	for _, invalid := range faults {
		// A field that could not be read is not also reported as missing.
		if !slices.ContainsFunc(typeFaults, func(f bind.Fault) bool { return f.Covers(invalid.Field) }) {
			lines = append(lines, invalid.Error())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) > mostFaults {
		lines = append(lines[:mostFaults], fmt.Sprintf("and at least %d more", len(lines)-mostFaults))
	}
	return errors.New("invalid input:\n  " + strings.Join(lines, "\n  "))
}

// ReadFile reads a file that the input names.
func ReadFile(folder, name string) ([]byte, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLimited(file)
}

func readLimited(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(content) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d KiB", MaxBytes>>10)
	}
	return content, err
}

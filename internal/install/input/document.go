// Package input reads the installer's file strictly and reports every fault with its field path.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode/bind"
)

// APIVersion is the version of the file's format.
const APIVersion = "garden-installer/v1alpha1"

// MaxBytes limits the file, and each file that it names.
const MaxBytes = 256 << 10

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
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w (common causes: a tab, a non-breaking space, a pasted code fence, a missing quote)", err)
		}
		if document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("line %d: a second document; a file describes one Garden or one Seed",
				document.Content[0].Line)
		}
		root = document.Content[0]
	}
	if root == nil || root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("expected a mapping that starts with apiVersion: %s", APIVersion)
	}
	// This finds repeated keys, and aliases that loop or multiply.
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

// Into fills and checks values. The error has one line per fault.
func (d *Document) Into(values Values, folder string) error {
	misshapen := bind.YAML(d.root, values)
	var lines []string
	for _, fault := range misshapen {
		lines = append(lines, fmt.Sprintf("%s: %s (line %d)", fault.Path, fault.Problem, fault.Line))
	}
	for _, invalid := range values.Complete(folder) {
		// A field that could not be read is not also reported as missing.
		if !slices.ContainsFunc(misshapen, func(f bind.Fault) bool { return f.Covers(invalid.Field) }) {
			lines = append(lines, invalid.Error())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return errors.New("invalid input:\n  " + strings.Join(slices.Compact(lines), "\n  "))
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

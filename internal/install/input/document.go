// Package input reads the installer's file strictly and reports faults with their field paths.
package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/words"
)

// APIVersion is the version of the file's format.
const APIVersion = "garden-installer/v1alpha1"

const (
	// maxBytes limits the file, and each file that it names.
	maxBytes   = 256 << 10
	mostFaults = 100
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
	content converted
}

// Parse reads one YAML or JSON document. Empty documents around it do not count.
func Parse(r io.Reader) (*Document, error) {
	text, err := readLimited(r)
	if err != nil {
		return nil, err
	}
	document := &Document{}
	if document.content, err = convert(text); err != nil {
		return nil, err
	}
	if err := document.content.decode(&document.Header); err != nil {
		return nil, err
	}
	if document.APIVersion != APIVersion {
		return nil, field.NotSupported(field.NewPath("apiVersion"), document.APIVersion, []string{APIVersion})
	}
	return document, nil
}

// Into fills and checks values. The error names the first unknown key or wrong type, or else every invalid value.
func (d *Document) Into(values Values, folder string) error {
	if err := d.content.decode(values, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	var lines []string
	for _, fault := range values.Complete(folder) {
		lines = append(lines, fault.Error())
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return errors.New("invalid input:\n  " + strings.Join(words.Abridge(slices.Compact(lines), mostFaults), "\n  "))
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
	content, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(content) > maxBytes {
		return nil, fmt.Errorf("larger than the limit of %d KiB", maxBytes>>10)
	}
	return content, err
}

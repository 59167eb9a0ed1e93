// Package input reads the installer's file strictly and reports faults with their field paths.
package input

import (
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode"
)

const APIVersion = "garden-installer/v1alpha1"

// maxBytes limits the file, and each file that it names.
const maxBytes = 256 << 10

type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Values are what a file holds.
type Values interface {
	// Complete fills in defaults, reads the files that are named relative to folder, and returns every fault.
	Complete(folder string) field.ErrorList
}

type Document struct {
	Header
	content converted
}

// Parse reads one YAML or JSON document. Empty documents around it do not count.
func Parse(r io.Reader) (*Document, error) {
	text, err := decode.ReadAll(r, maxBytes)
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
	return decode.Faults(values.Complete(folder)).Err("invalid input")
}

// ReadFile reads a file that the input names.
func ReadFile(folder, name string) ([]byte, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	return decode.ReadFile(name, maxBytes)
}

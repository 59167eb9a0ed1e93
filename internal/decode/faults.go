package decode

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/words"
)

const mostFaults = 30

// Faults collects what is wrong with the values of an operator's file.
type Faults field.ErrorList

func (f *Faults) Add(faults ...*field.Error) { *f = append(*f, faults...) }

// Check records a fault unless ok.
func (f *Faults) Check(ok bool, path *field.Path, value any, problem string) {
	if !ok {
		f.Add(field.Invalid(path, value, problem))
	}
}

// Require records a fault unless a value is there, and tells whether it is.
func (f *Faults) Require(isThere bool, path *field.Path, hint string) bool {
	if !isThere {
		f.Add(field.Required(path, hint))
	}
	return isThere
}

func OneOf[T ~string](f *Faults, path *field.Path, value T, choices ...T) {
	if !slices.Contains(choices, value) {
		f.Add(field.NotSupported(path, string(value), choices))
	}
}

// Err gives one line for each fault under a title, or nil.
func (f Faults) Err(title string) error {
	var lines []string
	for _, fault := range f {
		lines = append(lines, fault.Error())
	}
	if slices.Sort(lines); lines == nil {
		return nil
	}
	return errors.New(title + ":\n  " + strings.Join(words.Abridge(slices.Compact(lines), mostFaults), "\n  "))
}

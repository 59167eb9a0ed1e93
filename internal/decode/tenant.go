package decode

import (
	"bytes"
	"context"
	"errors"

	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/fair"
)

const (
	// LargestDocument is all that a Secret or a ConfigMap can hold.
	LargestDocument = 1 << 20
	// mostEntries bounds memory, which goes with the number of values rather than with their length.
	mostEntries = 50_000
	// mostComments is for the parser that measures aliases, which reads all comments again at the end of each block.
	mostComments = 2000
	// smallDocument bytes, without aliases, take milliseconds at worst.
	smallDocument = 16 << 10
)

var (
	// ErrBusy says that the context ended before the work was done.
	ErrBusy = errors.New("too many documents are being checked; try again")
	// ErrLimit matches every error that names a limit.
	ErrLimit = errors.New("past a limit")

	errTooLarge   = limitError("it is larger than 1 MiB")
	errComments   = limitError("it may have aliases, and has more than 2,000 comments, counting each #")
	errTooComplex = limitError("it has more than 50,000 entries, counting each , : ? [ { and list dash")
)

// PastLimit makes an error that matches ErrLimit.
func PastLimit(text string) error { return limitError(text) }

type limitError string

func (e limitError) Error() string        { return string(e) }
func (e limitError) Is(target error) bool { return target == ErrLimit }

// Light work has slots of its own, so that it never waits for heavy work.
var lightSlots, heavySlots = fair.NewPool(32, 4), fair.NewPool(2, 1)

// Document is the way in for YAML or JSON that a tenant wrote. If the text is within the limits, read runs in one of
// the tenant's slots. It should parse and validate the text.
func Document(ctx context.Context, text []byte, read func() error) error {
	if len(text) > LargestDocument {
		return errTooLarge
	}
	text = asUTF8(text)
	size := extent{len(text), entriesAtMost(text)}
	if size.entries > mostEntries {
		return errTooComplex
	}
	weight := len(text)
	if mayHaveAliases(text) {
		if bytes.Count(text, []byte("#")) > mostComments {
			return errComments
		}
		weight = LargestDocument
	}
	return InSlot(ctx, weight, func() error {
		if err := checkExpansion(text, size); err != nil {
			return err
		}
		return read()
	})
}

// InSlot runs work in one of the tenant's slots. It is for work whose memory can be many times the size of its input,
// such as Whole and Tree. The work must wait for nothing, and so must not ask for a second slot.
func InSlot(ctx context.Context, size int, work func() error) error {
	slots := lightSlots
	if size > smallDocument {
		slots = heavySlots
	}
	release, err := slots.AcquireSlot(ctx, int64(size))
	if err != nil {
		return ErrBusy
	}
	defer release()
	return work()
}

// YAMLToJSON converts a Document. Its errors never quote the text.
func YAMLToJSON(ctx context.Context, text []byte) (converted []byte, err error) {
	err = Document(ctx, text, func() error {
		if converted, err = yaml.YAMLToJSON(text); err != nil {
			return errors.New("it is neither JSON nor YAML")
		}
		return nil
	})
	return converted, err
}

// entriesAtMost counts without parsing: each entry of a list or mapping needs one of these characters.
// A number with an exponent counts two more, because one such as 5e-324 takes a thousand times as long as 5 does.
func entriesAtMost(text []byte) (count int) {
	for i, c := range text {
		switch c {
		case ',', ':', '?', '[', '{':
			count++
		case '-':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' { // some line breaks are not ASCII
				count++
			}
		case 'e', 'E':
			if endsWithNumber(text[:i]) {
				count += 2
			}
		}
	}
	return count
}

func endsWithNumber(text []byte) bool {
	start := len(text)
	for start > 0 && (text[start-1]-'0' <= 9 || text[start-1] == '.' || text[start-1] == '_') {
		start--
	}
	return start < len(text) && (start == 0 || (text[start-1]|' ')-'a' >= 26) // and no letter comes before it
}

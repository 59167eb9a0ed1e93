package protobuf

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"

	"example.com/garden-admission/internal/decode/rawjson"
)

var errMalformed = errors.New("the protobuf is malformed")

// unmarshaler is the generated code of an API type.
type unmarshaler interface{ Unmarshal([]byte) error }

// JSON gives the picked fields of a message, which is without its envelope.
func (p *Projection) JSON(message []byte) ([]byte, error) {
	w := &writer{}
	w.message(p.fields, message)
	return w.out, w.err
}

// writer builds JSON. Each member and element is followed by a comma, and close takes back the last.
type writer struct {
	out []byte
	err error
}

// fail keeps the first error.
func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *writer) add(text string) { w.out = append(w.out, text...) }

func (w *writer) close(bracket string) {
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.add(bracket)
}

func (w *writer) quote(text []byte) {
	w.out, _ = jsontext.AppendQuote(w.out, text) // it replaces invalid UTF-8, as the API server does, and reports that
}

func (w *writer) message(fields []field, data []byte) {
	w.add("{")
	w.members(fields, data)
	w.close("}")
}

// members gives each field that is present the part of data from its first occurrence to its last.
func (w *writer) members(fields []field, data []byte) {
	type span struct{ start, end int }
	spans := append(make([]span, 0, 16), make([]span, len(fields))...)
	for start := 0; start < len(data); {
		number, _, size := protowire.ConsumeField(data[start:])
		if size < 0 {
			w.fail(errMalformed)
			return
		}
		for i := range fields {
			if fields[i].number == number {
				if spans[i].end == 0 {
					spans[i].start = start
				}
				spans[i].end = start + size
			}
		}
		start += size
	}
	for i, span := range spans {
		if span.end > 0 {
			fields[i].write(w, &fields[i], data[span.start:span.end])
		}
	}
}

// values yields the occurrences of a string or message.
func (w *writer) values(data []byte, wanted protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(data) > 0 {
			number, wireType, size := protowire.ConsumeField(data)
			if size < 0 || number == wanted && wireType != protowire.BytesType {
				w.fail(errMalformed)
				return
			}
			if number == wanted {
				_, _, tag := protowire.ConsumeTag(data)
				if value, _ := protowire.ConsumeBytes(data[tag:]); !yield(value) {
					return
				}
			}
			data = data[size:]
		}
	}
}

// last gives a string's value: a later occurrence replaces an earlier one.
func (w *writer) last(data []byte, number protowire.Number) (last []byte) {
	for value := range w.values(data, number) {
		last = value
	}
	return last
}

// merged gives a message's value: its occurrences add up.
func (w *writer) merged(data []byte, number protowire.Number) (merged []byte) {
	for value := range w.values(data, number) {
		if merged == nil {
			merged = slices.Clip(value) // so that append copies
		} else {
			merged = append(merged, value...)
		}
	}
	return merged
}

func (w *writer) text(f *field, data []byte) {
	if value := w.last(data, f.number); len(value) > 0 || !f.omitEmpty {
		w.add(f.key)
		w.quote(value)
		w.add(",")
	}
}

func (w *writer) inline(f *field, data []byte) { w.members(f.fields, w.merged(data, f.number)) }

func (w *writer) object(f *field, data []byte) {
	w.add(f.key)
	w.message(f.fields, w.merged(data, f.number))
	w.add(",")
}

func (w *writer) objects(f *field, data []byte) {
	w.add(f.key)
	w.add("[")
	for value := range w.values(data, f.number) {
		w.message(f.fields, value)
		w.add(",")
	}
	w.close("],")
}

func (w *writer) entries(f *field, data []byte) {
	const keyNumber, valueNumber = 1, 2 // in every map
	w.add(f.key)
	w.add("{")
	for entry := range w.values(data, f.number) {
		if key := w.last(entry, keyNumber); slices.Contains(f.mapKeys, string(key)) {
			w.quote(key)
			w.add(":")
			w.quote(w.last(entry, valueNumber))
			w.add(",")
		}
	}
	w.close("},")
}

// enclosingDepth is more than any field lies deep in an event.
const enclosingDepth = 100

// generated leaves a field to the code that the API server itself uses: numbers, times, embedded JSON and the like.
func (w *writer) generated(f *field, data []byte) {
	message, alone := reflect.New(f.message), reflect.New(f.alone)
	if message.Interface().(unmarshaler).Unmarshal(data) != nil {
		w.fail(errMalformed)
		return
	}
	alone.Elem().Field(0).Set(message.Elem().Field(f.index))
	text, err := json.Marshal(alone.Interface())
	if err != nil || rawjson.Skip(text, 0, enclosingDepth) == rawjson.Invalid {
		// What is embedded as JSON may be any bytes. As a string they count as a value of the wrong type, which neither
		// passes for an absent one nor stops the kind.
		w.add(f.key)
		w.quote(data)
		w.add(",")
	} else if member := text[1 : len(text)-1]; len(member) > 0 {
		w.out = append(append(w.out, member...), ',')
	}
}

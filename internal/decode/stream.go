package decode

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Stream reads JSON values one after the other, holding only one at a time.
type Stream struct {
	decoder *jsontext.Decoder
}

func NewStream(source io.Reader) *Stream {
	return &Stream{jsontext.NewDecoder(source, asKubernetes)}
}

// Next gives the next value, which is valid until the next call, or io.EOF at a clean end.
func (s *Stream) Next() ([]byte, error) {
	return s.decoder.ReadValue()
}

// List reads the next value, which must be an object. It calls each for the elements of its "items", one at a time,
// and gives the object without them. At a clean end its error is io.EOF.
func (s *Stream) List(each func(item []byte) error) (rest []byte, err error) {
	if token, err := s.decoder.ReadToken(); err != nil {
		return nil, err
	} else if token.Kind() != '{' {
		return nil, errors.New("the JSON value is not an object")
	}
	var members [][]byte
	for s.decoder.PeekKind() != '}' {
		name, err := s.Next()
		if err != nil {
			return nil, err
		}
		member := append(bytes.Clone(name), ':')
		if string(member) == `"items":` && s.decoder.PeekKind() == '[' {
			if err := s.items(each); err != nil {
				return nil, err
			}
			continue
		}
		value, err := s.Next()
		if err != nil {
			return nil, err
		}
		members = append(members, append(member, value...))
	}
	_, err = s.decoder.ReadToken()
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), err
}

func (s *Stream) items(each func([]byte) error) error {
	_, err := s.decoder.ReadToken()
	for err == nil && s.decoder.PeekKind() != ']' {
		var item []byte
		if item, err = s.Next(); err == nil {
			err = each(item)
		}
	}
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	return err
}

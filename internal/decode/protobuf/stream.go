package protobuf

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// magic precedes an envelope, which is a runtime.Unknown.
const magic = "k8s\x00"

// maxMessage is client-go's limit for an event, and ten times etcd's default for an object.
const maxMessage = 16 << 20

// An envelope, a list and an event each consist of a head and a body, under the same numbers.
const (
	head protowire.Number = 1 // the envelope's TypeMeta, the list's ListMeta, the event's type
	body protowire.Number = 2 // the envelope's content, each of the list's items, the event's object
)

// Stream is decode.Stream for a list or a watch in protobuf: it gives JSON, and holds only one object at a time.
type Stream struct {
	projection *Projection
	source     *bufio.Reader
	buffer     []byte
	writer
}

func (p *Projection) NewStream(source io.Reader) *Stream {
	return &Stream{projection: p, source: bufio.NewReaderSize(source, 32<<10)}
}

// Next gives the next event of a watch, which is valid until the next call, or io.EOF at a clean end.
func (s *Stream) Next() ([]byte, error) {
	if _, err := s.source.Peek(1); err != nil {
		return nil, err
	}
	size := s.read(4)
	if size == nil {
		return nil, s.err
	}
	event := s.read(uint64(binary.BigEndian.Uint32(size)))
	const rawNumber = 1 // in a runtime.RawExtension
	eventType := s.last(event, head)
	envelope, found := bytes.CutPrefix(s.last(s.last(event, body), rawNumber), []byte(magic))
	if !found {
		s.fail(errMalformed)
	}
	s.out = append(s.out[:0], `{"type":`...)
	s.quote(eventType)
	s.add(`,"object":`)
	if string(eventType) == string(watch.Error) {
		s.expect("Status", s.last(envelope, head))
		s.whole(&metav1.Status{}, s.last(envelope, body))
	} else {
		s.expect(s.projection.kind, s.last(envelope, head))
		s.message(s.projection.fields, s.last(envelope, body))
	}
	s.add("}")
	return s.out, s.err
}

// List reads a list. It calls each for the items, one at a time, and gives the list without them.
func (s *Stream) List(each func(item []byte) error) (rest []byte, err error) {
	if string(s.read(uint64(len(magic)))) != magic {
		s.fail(errMalformed)
	}
	first, size := s.header()
	s.expect(s.projection.kind+"List", s.read(size))
	// Only the content's length shows a list that breaks off between two items.
	second, left := s.header()
	if first != head || second != body {
		s.fail(errMalformed)
	}
	for rest = []byte("{}"); left > 0 && s.err == nil; {
		number, size := s.header()
		value := s.read(size)
		taken := uint64(protowire.SizeTag(number) + protowire.SizeBytes(len(value)))
		if taken > left {
			s.fail(errMalformed)
		}
		left, s.out = left-taken, s.out[:0]
		switch number {
		case head:
			s.whole(&metav1.ListMeta{}, value)
			rest = fmt.Appendf(nil, `{"metadata":%s}`, s.out)
		case body:
			if s.message(s.projection.fields, value); s.err == nil {
				s.fail(each(s.out))
			}
		}
	}
	return rest, s.err
}

// header reads the number and the length of the next field, which must be a string or a message.
func (s *Stream) header() (protowire.Number, uint64) {
	number, wireType := protowire.DecodeTag(s.varint())
	if wireType != protowire.BytesType {
		s.fail(errMalformed)
	}
	return number, s.varint()
}

func (s *Stream) varint() uint64 {
	if s.err != nil {
		return 0
	}
	value, err := binary.ReadUvarint(s.source)
	s.fail(unexpected(err))
	return value
}

// read gives the next bytes, which are valid until the next call, or nil after an error.
func (s *Stream) read(size uint64) []byte {
	if size > maxMessage {
		s.fail(fmt.Errorf("a protobuf message is larger than %d MiB", maxMessage>>20))
	}
	if s.err != nil {
		return nil
	}
	s.buffer = slices.Grow(s.buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(s.source, s.buffer); err != nil {
		s.fail(unexpected(err))
		return nil
	}
	return s.buffer
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// expect checks an envelope's kind, since the fields of another would be misread under their numbers.
func (s *Stream) expect(kind string, typeMeta []byte) {
	var found runtime.TypeMeta
	if found.Unmarshal(typeMeta) != nil || found.Kind != kind {
		s.fail(fmt.Errorf("the answer is no %s", kind))
	}
}

// whole writes all of a message.
func (s *Stream) whole(object unmarshaler, data []byte) {
	if object.Unmarshal(data) != nil {
		s.fail(errMalformed)
	}
	text, err := json.Marshal(object)
	s.fail(err)
	s.out = append(s.out, text...)
}

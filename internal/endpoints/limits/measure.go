package limits

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/maphash"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"example.com/garden-admission/internal/decode/rawjson"
)

var (
	errNoObject = errors.New("it is absent, or not a JSON object")
	errMetadata = errors.New("its metadata is not an object")
)

// A number with an exponent of three digits, such as 5e-324, can take a thousand times as long to parse as others.
// Past so many of them in an object, each counts as long as a number can be.
const mostExtremeNumbers, longestNumber = 10_000, len("-0.0000012345678901234567")

// Measure gives the length that encoding/json would give an object after decoding it, without its status and
// managedFields. It builds neither the decoded object nor the text.
func Measure(data []byte) (int, error) {
	m := meters.Get().(*meter)
	defer m.recycle()
	m.data = data
	size, end := m.object(rawjson.Space(data, 0), 0, topLevel)
	switch {
	case !rawjson.Whole(data, end):
		return 0, errNoObject
	case m.oddMetadata:
		return 0, errMetadata
	}
	return size, nil
}

type meter struct {
	data []byte
	// members holds those of all the objects that are open, because of a repeated name only the last counts.
	members        []member
	oddMetadata    bool
	extremeNumbers int
}

// member is small, and has no pointer: an object can have a million.
type member struct {
	nameHash                 uint32
	nameStart, nameEnd, size int32
}

var nameSeed = maphash.MakeSeed()

var meters = sync.Pool{New: func() any { return new(meter) }}

func (m *meter) recycle() {
	*m = meter{members: m.members[:0]}
	meters.Put(m)
}

// place tells the two objects that have a member left out from all others.
type place int

const (
	elsewhere place = iota
	topLevel
	inMetadata
)

func (m *meter) value(i, depth int, at place) (size, end int) {
	first := rawjson.At(m.data, i)
	switch {
	case depth >= rawjson.MaxDepth && (first == '{' || first == '['):
		return 0, rawjson.Invalid
	case first == '{':
		return m.object(i, depth, at)
	case first == '[':
		end = rawjson.Elements(m.data, i, func(i int) int {
			elementSize, end := m.value(i, depth+1, elsewhere)
			size += elementSize + len(",")
			return end
		})
		return enclosed(size), end
	}
	switch end = rawjson.Skip(m.data, i, depth); {
	case end == rawjson.Invalid:
		return 0, end
	case first == '"':
		return stringSize(rawjson.Unquote(m.data[i:end])), end
	case first == 't' || first == 'f' || first == 'n':
		return end - i, end
	}
	if exponent := bytes.LastIndexAny(m.data[i:end], "eE"); exponent > 0 &&
		len(bytes.TrimLeft(m.data[i+exponent+1:end], "+-")) >= 3 {
		if m.extremeNumbers++; m.extremeNumbers > mostExtremeNumbers {
			return longestNumber, end
		}
	}
	if size, fits := numberSize(m.data[i:end]); fits {
		return size, end
	}
	return 0, rawjson.Invalid
}

func (m *meter) object(i, depth int, at place) (size, end int) {
	base := len(m.members)
	end = rawjson.Members(m.data, i, func(quotedName []byte, value int) int {
		name, next := rawjson.Unquote(quotedName), elsewhere
		switch {
		case at == topLevel && string(name) == "status", at == inMetadata && string(name) == "managedFields":
			return rawjson.Skip(m.data, value, depth+1)
		case at == topLevel && string(name) == "metadata":
			first := rawjson.At(m.data, value)
			next, m.oddMetadata = inMetadata, first != '{' && first != 'n'
		}
		valueSize, end := m.value(value, depth+1, next)
		start := cap(m.data) - cap(quotedName)
		m.members = append(m.members, member{
			uint32(maphash.Bytes(nameSeed, name)), int32(start), int32(start + len(quotedName)),
			int32(stringSize(name) + len(":,") + valueSize),
		})
		return end
	})
	size = m.sumOfDistinct(m.members[base:])
	m.members = m.members[:base]
	return enclosed(size), end
}

func (m *meter) sumOfDistinct(members []member) (size int) {
	byName := func(a, b member) int {
		if a.nameHash != b.nameHash {
			return cmp.Compare(a.nameHash, b.nameHash)
		}
		return bytes.Compare(rawjson.Unquote(m.data[a.nameStart:a.nameEnd]), rawjson.Unquote(m.data[b.nameStart:b.nameEnd]))
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(byName(a, b), int(a.nameStart-b.nameStart)) })
	for i, current := range members {
		if i+1 == len(members) || byName(current, members[i+1]) != 0 {
			size += int(current.size)
		}
	}
	return size
}

// enclosed adds the brackets to members that were each counted with a comma.
func enclosed(size int) int { return max(size+1, 2) }

// growth is how many bytes encoding/json adds to a byte of a string.
var growth = func() (table [256]uint8) {
	for c := range byte(' ') {
		table[c] = 5
	}
	for _, c := range "\"\\\b\f\n\r\t" {
		table[c] = 1
	}
	table['<'], table['>'], table['&'] = 5, 5, 5
	return table
}()

func stringSize(text []byte) int {
	size, allBits := len(text)+2, byte(0)
	for _, c := range text {
		size, allBits = size+int(growth[c]), allBits|c
	}
	if allBits >= utf8.RuneSelf {
		size += 3 * (bytes.Count(text, []byte("\u2028")) + bytes.Count(text, []byte("\u2029")))
	}
	return size
}

// numberSize gives false for a number that is too large for a float64.
func numberSize(literal []byte) (size int, fits bool) {
	if !bytes.ContainsAny(literal, ".eE") {
		if whole, err := strconv.ParseInt(string(literal), 10, 64); err == nil {
			return len(strconv.AppendInt(make([]byte, 0, 20), whole, 10)), true
		}
	}
	number, err := strconv.ParseFloat(string(literal), 64)
	if err != nil {
		return 0, false
	}
	text, err := json.Marshal(number)
	return len(text), err == nil
}

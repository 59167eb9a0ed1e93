package rawjson

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Members walks the object that starts at i, and gives its end. visit gets each member's name, still quoted, and the
// start of its value, and gives that value's end.
func Members(data []byte, i int, visit func(quotedName []byte, value int) int) int {
	return sequence(data, i, '{', '}', func(i int) int {
		end := skipString(data, i)
		value := afterColon(data, end)
		if value == Invalid {
			return Invalid
		}
		return visit(data[i:end], value)
	})
}

// Elements is Members for an array.
func Elements(data []byte, i int, visit func(value int) int) int {
	return sequence(data, i, '[', ']', visit)
}

func sequence(data []byte, i int, opener, closer byte, visit func(int) int) int {
	if At(data, i) != opener {
		return Invalid
	}
	if i = Space(data, i+1); At(data, i) == closer {
		return i + 1
	}
	for {
		if i = visit(i); i == Invalid {
			return Invalid
		}
		switch i = Space(data, i); At(data, i) {
		case closer:
			return i + 1
		case ',':
			i = Space(data, i+1)
		default:
			return Invalid
		}
	}
}

// Unquote gives the text of a valid string. It points into quoted unless something had to be replaced.
func Unquote(quoted []byte) []byte {
	if text := quoted[1 : len(quoted)-1]; bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		return text
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // invalid UTF-8 is replaced, as Kubernetes does, and reported besides
	return text
}

// Whole reports whether a value that ends at end is all that data holds.
func Whole(data []byte, end int) bool {
	return end != Invalid && Space(data, end) == len(data)
}

// Package rawjson walks JSON text without decoding it. Most of what this server reads it does not need, and skipping
// is where its time goes. The grammar is checked as encoding/json checks it.
package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// Invalid is the position that every function gives for text that is not JSON.
const Invalid = -1

const MaxDepth = 10000

// Space gives the first position from i on that is not white space.
func Space(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

// At gives the byte at i, or 0 past the end.
func At(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

// Skip gives the end of the value that starts at i, inside depth objects and arrays.
func Skip(data []byte, i, depth int) int {
	closers := make([]byte, 0, 32)
	for {
		// Here a value starts.
		switch opener := At(data, i); opener {
		case '"':
			i = skipString(data, i)
		case '{', '[':
			closer := opener + ('}' - '{')
			if depth+len(closers) >= MaxDepth {
				return Invalid
			}
			if i = Space(data, i+1); At(data, i) == closer {
				i++
				break
			}
			if closers = append(closers, closer); closer == '}' {
				i = afterColon(data, skipString(data, i))
			}
			continue
		default:
			i = skipScalar(data, i)
		}
		// Here a value has ended.
		for {
			if i == Invalid || len(closers) == 0 {
				return i
			}
			closer := closers[len(closers)-1]
			if i = Space(data, i); At(data, i) == ',' {
				if i = Space(data, i+1); closer == '}' {
					i = afterColon(data, skipString(data, i))
				}
				break
			}
			if At(data, i) != closer {
				return Invalid
			}
			i, closers = i+1, closers[:len(closers)-1]
		}
	}
}

// afterColon gives the start of a member's value, from the end of its name.
func afterColon(data []byte, i int) int {
	if i == Invalid {
		return Invalid
	}
	if i = Space(data, i); At(data, i) != ':' {
		return Invalid
	}
	return Space(data, i+1)
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func skipString(data []byte, i int) int {
	if At(data, i) != '"' {
		return Invalid
	}
	for i++; ; {
		// Eight bytes at a time, up to a quote, a backslash or a control character.
		for i+8 <= len(data) {
			word := binary.LittleEndian.Uint64(data[i:])
			quotes, backslashes := (word^'"'*lowBits)-lowBits, (word^'\\'*lowBits)-lowBits
			stops := (quotes | backslashes | (word - ' '*lowBits)) &^ word & highBits
			if stops != 0 {
				i += bits.TrailingZeros64(stops) / 8
				break
			}
			i += 8
		}
		switch c := At(data, i); {
		case c == '"':
			return i + 1
		case c == '\\':
			if i = skipEscape(data, i); i == Invalid {
				return Invalid
			}
		case c < ' ':
			return Invalid
		default:
			i++
		}
	}
}

func skipEscape(data []byte, i int) int {
	switch At(data, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for n := 2; n < 6; n++ {
			if c := At(data, i+n); !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') {
				return Invalid
			}
		}
		return i + 6
	}
	return Invalid
}

func skipScalar(data []byte, i int) int {
	literal := "null"
	switch At(data, i) {
	case 'n':
	case 't':
		literal = "true"
	case 'f':
		literal = "false"
	default:
		return skipNumber(data, i)
	}
	if end := i + len(literal); end <= len(data) && string(data[i:end]) == literal {
		return end
	}
	return Invalid
}

func skipNumber(data []byte, i int) int {
	if At(data, i) == '-' {
		i++
	}
	if At(data, i) == '0' {
		i++
	} else {
		i = skipDigits(data, i)
	}
	if At(data, i) == '.' {
		i = skipDigits(data, i+1)
	}
	if At(data, i)|0x20 == 'e' {
		if i++; At(data, i) == '+' || At(data, i) == '-' {
			i++
		}
		i = skipDigits(data, i)
	}
	return i
}

func skipDigits(data []byte, i int) int {
	if !isDigit(At(data, i)) {
		return Invalid
	}
	for isDigit(At(data, i)) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

package limits

import (
	"context"
	"errors"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/rawjson"
)

var (
	errNoObject = errors.New("it is absent, or not a JSON object")
	errMetadata = errors.New("its metadata is not an object")
)

// Measure gives the length that encoding/json would give an object after decoding it, without its status and
// managedFields.
func Measure(data []byte) (int, error) { return measure(context.Background(), data) }

func measure(ctx context.Context, data []byte) (int, error) {
	kept, oddMetadata := make([]byte, 0, len(data)), false
	var copyWithout func(ignored string, start, depth int) (end int)
	copyWithout = func(ignored string, start, depth int) int {
		kept = append(kept, '{')
		end := rawjson.Members(data, start, func(quotedName []byte, value int) int {
			name := string(rawjson.Unquote(quotedName))
			if name == ignored {
				return rawjson.Skip(data, value, depth)
			} else if kept[len(kept)-1] != '{' {
				kept = append(kept, ',')
			}
			kept = append(append(kept, quotedName...), ':')
			if first := rawjson.At(data, value); depth == 1 && name == "metadata" {
				if oddMetadata = first != '{' && first != 'n'; first == '{' {
					return copyWithout("managedFields", value, 2)
				}
			}
			end := rawjson.Skip(data, value, depth)
			kept = append(kept, data[value:max(value, end)]...)
			return end
		})
		kept = append(kept, '}')
		return end
	}
	if !rawjson.Whole(data, copyWithout("status", rawjson.Space(data, 0), 1)) {
		return 0, errNoObject
	}
	size, err := decode.EncodedLength(ctx, kept)
	switch {
	case errors.Is(err, decode.ErrBusy):
		return 0, err
	case err != nil:
		return 0, errNoObject
	case oddMetadata:
		return 0, errMetadata
	}
	return size, nil
}

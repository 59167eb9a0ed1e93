package rawjson

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzSkip(f *testing.F) {
	for _, seed := range []string{
		``, `1`, `-`, `-0.5e+3`, `01`, `1.`, `1e`, `nul`, `nullx`, `true`, `"`, `"\u12g4"`, `"\ud800\u00e9\n"`, "\"a\tb\"",
		"\"\xff long enough for a word \x7f\"",
		` { "a" : [ 1 , { } , [ ] ] , "b" : "c" } `, `{"a"}`, `{"a":}`, `{1:2}`, `[1 2]`, `[1,]`, `{"a":1,}`, `[}`, `{]`,
		"\x00", "[\x0b]", `"\u00` + "\x10\x11" + `"`,
		strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth), strings.Repeat("[", MaxDepth+1) + strings.Repeat("]",
			MaxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		start := Space(data, 0)
		end := Skip(data, start, 0)
		if got, want := Whole(data, end), json.Valid(data); got != want {
			t.Fatalf("valid is %t, want %t", got, want)
		}
		var want string
		if At(data, start) == '"' && json.Unmarshal(data, &want) == nil && string(Unquote(data[start:end])) != want {
			t.Errorf("got %q, want %q", Unquote(data[start:end]), want)
		}
	})
}

package decode

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	kubejson "sigs.k8s.io/json"
)

type inner struct {
	Name string `json:"n"`
}

type sample struct {
	inner
	Text    string            `json:"t"`
	Pointer *string           `json:"p"`
	Flag    *bool             `json:"f"`
	Bytes   []byte            `json:"b"`
	Texts   []string          `json:"l"`
	Inners  []inner           `json:"i"`
	Map     map[string]string `json:"m"`
	Nested  *sample           `json:"s"`
	Struct  inner             `json:"o"`
	Raw     Raw               `json:"r"`
}

func FuzzInto(f *testing.F) {
	for _, seed := range []string{
		`{"n":"a","t":"\u00e9\ud800","p":"","f":false,"b":"QQ==","l":["a",null],"i":[{"n":"x"},null],` +
			`"m":{"a":"b"},"s":{"s":{}},"o":{"n":"y"},"r":[1, {}]}`,
		`null`, `[]`, `{"T":"upper case is another key"}`, `{"\u0074":"escaped"}`, `{"t":"a","t":null}`, `{"p":"a","p":null}`,
		`{"r":1,"r":null}`,
		`{"o":{"n":"a"},"o":{}}`, `{"i":[{"n":"a"},{"n":"b"}],"i":[{}]}`, `{"l":[]}`, `{"l":["a"],"l":null}`,
		`{"m":{"a":"1"},"m":{"b":"2"}}`,
		`{"t":1}`, `{"o":[]}`, `{"l":{}}`, `{"b":"!"}`, `{"b":"QQ\n=="}`, `{"b":[1,2]}`, `{"x":[1,}`, `{} {}`,
		"{\"t\":\"\xff\"}",
		`{"x":` + strings.Repeat("[", 10000) + strings.Repeat("]", 10000) + `}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want sample
		err, wantErr := Into(data, &got), kubejson.UnmarshalCaseSensitivePreserveInts(data, &want)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; Kubernetes gives %+v, %v", got, err, want, wantErr)
		}
	})
}

func TestErrorsNameTheCauseAndQuoteNothing(t *testing.T) {
	for input, want := range map[string]string{
		`{"b":"canary!"}`:                    "b: must be text in base64",
		`{"s":{"f":"canary"}}`:               "s.f: must be true or false",
		`"canary"`:                           "the JSON value has the wrong type",
		`{"t":canary}`:                       "invalid JSON at byte 5",
		`{"t":"canary`:                       "the JSON ends too early",
		`{"x":` + strings.Repeat("[", 10001): "the JSON is nested more than 10000 deep",
	} {
		if err := Into([]byte(input), &sample{}); err == nil || err.Error() != want {
			t.Errorf("%.30s: got %v, want %s", input, err, want)
		}
	}
}

func TestSalvageKeepsTheOtherFields(t *testing.T) {
	var got sample
	if err := Salvage([]byte(`{"n":"before","l":7,"t":"after"}`), &got); err == nil || got.Name != "before" ||
		got.Text != "after" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStreamReadsAListItemByItem(t *testing.T) {
	const list = `{"kind":"List", "items":[{"a":1}, {"b":[2]}], "metadata":{"resourceVersion":"7"}}`
	var items []string
	stream := NewStream(iotest.OneByteReader(strings.NewReader(list)))
	rest, err := stream.List(func(item []byte) error { items = append(items, string(item)); return nil })
	if err != nil || !slices.Equal(items, []string{`{"a":1}`, `{"b":[2]}`}) || !json.Valid(rest) ||
		!strings.Contains(string(rest), `"7"`) {
		t.Errorf("got %q and %s, %v", items, rest, err)
	}
	if _, err := stream.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the end gives %v", err)
	}
	for cut := 1; cut < len(list); cut++ {
		if _, err := NewStream(strings.NewReader(list[:cut])).List(func([]byte) error { return nil }); err == nil {
			t.Errorf("%s passes for a whole list", list[:cut])
		}
	}
}

package limits

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"example.com/garden-admission/internal/decode"
)

// plainMeasure is the definition of the size.
func plainMeasure(data []byte) (int, error) {
	var object map[string]any
	if kubejson.Unmarshal(data, &object) != nil || object == nil {
		return 0, errNoObject
	}
	delete(object, "status")
	switch metadata := object["metadata"].(type) {
	case nil:
	case map[string]any:
		delete(metadata, "managedFields")
	default:
		return 0, errMetadata
	}
	text, err := json.Marshal(object)
	return len(text), err
}

func TestMeasureOfTheDocumentedExample(t *testing.T) {
	if size, err := Measure(
		[]byte(`{"metadata": {"name": "a<b", "managedFields": []}, "status": {}, "x": 1.0}`)); size != 38 || err != nil {
		t.Errorf("got %d, %v", size, err)
	}
}

func FuzzMeasure(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `[]`, `{}`, ` { } `, `{} x`, `{"a":[],"b":[1,[2],{}],"c":null,"d":true}`, `{"metadata":"x"}`,
		`{"metadata":null}`,
		`{"metadata":1,"metadata":{}}`, `{"metadata":{"a":1},"metadata":{"managedFields":1}}`,
		`{"st\u0061tus":1,"Status":2,"a":{"status":3}}`,
		`{"a":1,"b":2,"\u0061":"longer"}`, `{"a":"<>&\u2028\u2029\"\\\b\f\n\r\t\u0001\u007f\/é\ud83d\ude00\ud800x"}`,
		"{\"\xff\":\"\xc3\x28\u2028\",\"\xfe\":1}",
		`{"a":[-0,-0.0,1.0,1e3,1E21,1e20,1e-7,0.000001,9223372036854775807,9223372036854775808,-9223372036854775809]}`,
		`{"a":1e999}`, `{"status":1e999}`, `{"a":01}`, `{"a":1.}`, `{"a":"\x"}`, `{"a":[1,]}`, `{"a":1,}`, `{"a" 1}`,
		`{"status":[}`,
		`{"a":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `}`,
		`{"a":` + strings.Repeat("[", 10000) + strings.Repeat("]", 10000) + `}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Measure(data)
		want, wantErr := plainMeasure(data)
		// Valid JSON fails to decode only for a number beyond float64, and we read no number that does not count.
		if overflows := wantErr != nil && json.Valid(data) && json.Unmarshal(data, new(any)) != nil; overflows &&
			!errors.Is(err, errNoObject) {
			if !strings.Contains(string(data), "status") && !strings.Contains(string(data), "managedFields") &&
				!strings.Contains(string(data), `\u`) {
				t.Errorf("a number that counts has overflowed unnoticed: %d, %v", got, err)
			}
		} else if got != want || !errors.Is(err, wantErr) {
			t.Errorf("got %d, %v; want %d, %v", got, err, want, wantErr)
		}
	})
}

func TestPastTheLimitOnEntriesNumbersCountAsWritten(t *testing.T) {
	for count, each := range map[int]int{49_000: len("1,"), 51_000: len("1.0,")} {
		got, err := Measure([]byte(`{"a":[` + strings.Repeat("1.0, ", count) + `"<"]}`))
		if want := count*each + len(`{"a":["\u003c"]}`); err != nil || got != want {
			t.Errorf("%d numbers: got %d, %v; want %d", count, got, err, want)
		}
	}
}

func TestOnlyAnUnusualSpellingNeedsASlot(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for object, want := range map[string]error{`{"b":1,"a":"\u003c"}`: nil, `{"a":1.0}`: decode.ErrBusy} {
		if _, err := measure(ended, []byte(object)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", object, err, want)
		}
	}
}

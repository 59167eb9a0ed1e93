package shootconfig

import "testing"

func TestTheShortcutHoldsOnlyForTheSameSpec(t *testing.T) {
	const shoot = `{"metadata":{"name":"a","spec":{}},"spec":{"region":"x"},"status":{}}`
	for old, want := range map[string]bool{
		`{"metadata":{"name":"b"},"spec":{"region":"x"},"status":{}}`:               true,
		`{"metadata":{"name":"a","spec":{}},"spec":{"region":"y"},"status":{}}`:     false,
		`{"metadata":{},"a,\"spec":{"region":"x"},"status":{}}`:                     false,
		`{"spec":{"region":"y"},"a":{"b":1,"spec":{"region":"x"},"status":{}}}`:     false,
		`{"metadata":{"name":"b"},"spec":{"region":"x"},"status":{"seedName":"s"}}`: false,
		``: false,
	} {
		got := sameFromSpecOn([]byte(old), []byte(shoot))
		if got != want || got && !sameSpec([]byte(old), []byte(shoot)) {
			t.Errorf("%s: got %t", old, got)
		}
	}
}

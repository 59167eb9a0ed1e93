package decode

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestEquivalentGoesByMeaning(t *testing.T) {
	wide := `{"a":1` + strings.Repeat(`,"a":1`, mostMembers) + `}`
	for want, pairs := range map[bool][][2]string{
		true: {{``, `null`}, {`{"a":{"b":[]},"c":""}`, ``}, {`{"a":1,"b":"\u0041"}`, `{"b":"A", "a":1.0}`},
			{`{"limits":{"memory":"1Gi"}}`, `{"limits":{"memory":"1024Mi"}}`}, {wide, wide}},
		false: {{`{"a":false}`, `{}`}, {`{"a":0}`, `{}`}, {`[1,2]`, `[2,1]`}, {`[null]`, `[]`}, {`1`, `"1"`}, {`{}`, `[]`},
			{`{"name":"1Gi"}`, `{"name":"1024Mi"}`}, {`{"limits":{"a":"1e2000000000"}}`, `{"limits":{"a":"1"}}`}, {`{`, `{}`}},
	} {
		for _, pair := range pairs {
			if a, b := []byte(pair[0]), []byte(pair[1]); Equivalent(a, b) != want || Equivalent(b, a) != want {
				t.Errorf("%.80s and %.80s: want %t", a, b, want)
			}
		}
	}
}

func TestValuesPastTheLimitOnEntriesMustBeSpeltAlike(t *testing.T) {
	table := func(number string, rows int) []byte {
		return []byte("[" + strings.Repeat("["+strings.Repeat(number+",", 99)+"1],", rows) + "1]")
	}
	if !Equivalent(table("1", 400), table("1.0", 400)) || !Equivalent(table("1", 600), table("1", 600)) ||
		Equivalent(table("1", 600), table("1.0", 600)) {
		t.Error("the limit is not at 50,000 entries")
	}
}

func TestEquivalentAgreesWithComparingPrunedMaps(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	var random func(depth int) map[string]any
	random = func(depth int) map[string]any {
		object := map[string]any{}
		for range dice.IntN(3) {
			value := []any{nil, "", "x", true, 1}[dice.IntN(5)]
			if depth > 0 && dice.IntN(2) == 0 {
				value = random(depth - 1)
			}
			key := []string{"a", "b"}[dice.IntN(2)]
			if value == "" { // a field has one type, so an empty text never stands opposite an empty object
				key = "text"
			}
			object[key] = value
		}
		return object
	}
	var pruned func(value any) any
	pruned = func(value any) any {
		object, isObject := value.(map[string]any)
		kept := map[string]any{}
		for key, member := range object {
			if member = pruned(member); member != nil {
				kept[key] = member
			}
		}
		if len(kept) > 0 {
			return kept
		} else if isObject || value == "" {
			return nil
		}
		return value
	}
	for range 20000 {
		a, b := random(2), random(2)
		textA, _ := json.Marshal(a) // these types always can
		textB, _ := json.MarshalIndent(b, "", " ")
		if want := reflect.DeepEqual(pruned(a), pruned(b)); Equivalent(textA, textB) != want {
			t.Fatalf("%s and %s: want %t", textA, textB, want)
		}
	}
}

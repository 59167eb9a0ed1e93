package state

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	kubejson "sigs.k8s.io/json"
)

// The twin is Kubernetes' decoder. Whatever was stored, its edges must also fit the graphs.
func FuzzTrim(f *testing.F) {
	dice := rand.New(rand.NewPCG(1, 0))
	for i, kind := range Kinds {
		f.Add(uint8(i), randomObject(dice, kind))
		f.Add(uint8(i), []byte(
			`{"metadata":{"name":"a","resourceVersion":"7"},"spec":{"seedName":5,"request":"!"},"status":[],"secretRef":1}`))
	}
	f.Fuzz(func(t *testing.T, number uint8, data []byte) {
		kind := Kinds[int(number)%len(Kinds)]
		got := kind.Trim(data)
		NewGarden(funcr.New(func(_, line string) {
			if strings.Contains(line, `"error"=`) {
				t.Error(line)
			}
		}, funcr.Options{})).Apply(kind, got)

		plain := reflect.New(kind.wire).Interface().(wire)
		err := kubejson.UnmarshalCaseSensitivePreserveInts(data, plain)
		if (err == nil) != (got.flaw == nil) {
			t.Fatalf("got %v; Kubernetes gives %v", got.flaw, err)
		}
		if plain.meta().ResourceVersion = ""; !kind.Namespaced {
			plain.meta().Namespace = ""
		}
		if want := plain.trim(); err == nil && !reflect.DeepEqual(got.record, want) {
			t.Errorf("got %+v, want %+v", got.record, want)
		}
	})
}

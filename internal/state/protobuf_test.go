package state

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"google.golang.org/protobuf/encoding/protowire"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
)

// apiObject has the generated code of an API type.
type apiObject interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// jsonNames lists the names in a type's tags. Among them are the keys of the labels and annotations that are read.
func jsonNames(t reflect.Type) (names []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return jsonNames(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" || f.Anonymous {
				names = append(append(names, name), jsonNames(f.Type)...)
			}
		}
	}
	return names
}

// randomMessage fills every field of the kind's API type, whether or not it is read.
func randomMessage(seed int, kind *Kind) []byte {
	pick := func(c randfill.Continue, texts ...string) string { return texts[c.Intn(len(texts))] }
	text := func(c randfill.Continue) string {
		return pick(c, "", "managed", "Secret", "external", "\"<\\\x00\xff\u2028", c.String(8), c.String(8), c.String(8))
	}
	embedded := func(c randfill.Continue) []byte {
		const config = `{"seedConfig":{"spec":{"backup":{"secretRef":{"name":"s"}}}}}`
		return []byte(pick(c, `null`, `7`, `{ "a": "<é>" }`, config))
	}
	keys, object := jsonNames(kind.wire), reflect.New(kind.api).Interface()
	randfill.NewWithSeed(int64(seed)).NilChance(0.15).NumElements(0, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = text(c) },
		func(m *map[string]string, c randfill.Continue) {
			*m = map[string]string{}
			for range c.Intn(2) * c.Intn(len(keys)) {
				(*m)[pick(c, keys...)] = text(c)
			}
		},
		func(e *runtime.RawExtension, c randfill.Continue) { e.Raw = embedded(c) },
		func(e *apiextensionsv1.JSON, c randfill.Continue) { e.Raw = embedded(c) },
		func(e *metav1.FieldsV1, _ randfill.Continue) { _ = e.UnmarshalJSON([]byte("{}")) },
	).Fill(object)
	return must(object.(apiObject).Marshal())
}

func project(t testing.TB, kind *Kind, message []byte) ([]byte, error) {
	t.Helper()
	projection, err := kind.Projection()
	if err != nil {
		t.Fatal(err)
	}
	return projection.JSON(message)
}

// agree compares what is read of two texts before it is trimmed too, because most objects of some kinds are dropped.
func agree(t *testing.T, kind *Kind, got, want []byte) {
	t.Helper()
	gotWire, wantWire := reflect.New(kind.wire).Interface(), reflect.New(kind.wire).Interface()
	gotErr, wantErr := decode.Salvage(got, gotWire), decode.Salvage(want, wantWire)
	if (gotErr == nil) != (wantErr == nil) || !reflect.DeepEqual(gotWire, wantWire) {
		t.Fatalf("%s: protobuf gives\n%s, %v\nJSON gives\n%s, %v", kind.Kind, must(json.Marshal(gotWire)), gotErr,
			must(json.Marshal(wantWire)), wantErr)
	}
	fromProtobuf := kind.Trim(got)
	clear(got) // as the next object of a list or a watch will overwrite it
	if fromJSON := kind.Trim(want); !reflect.DeepEqual(fromProtobuf.record, fromJSON.record) {
		t.Fatalf("%s: the record changes with the buffer that it was read from; copy what is a decode.Raw", kind.Kind)
	}
}

// unknownFields are what a newer server may add: one of each wire type.
var unknownFields = slices.Concat(
	protowire.AppendVarint(protowire.AppendTag(nil, 900, protowire.VarintType), 1<<40),
	protowire.AppendFixed32(protowire.AppendTag(nil, 901, protowire.Fixed32Type), 1),
	protowire.AppendFixed64(protowire.AppendTag(nil, 902, protowire.Fixed64Type), 1),
	message(903, []byte("\xff")))

func message(number protowire.Number, content ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(content...))
}

func TestProtobufGivesWhatTheGeneratedCodeAndJSONGive(t *testing.T) {
	for _, kind := range Kinds {
		if kind.api.Name() != kind.Kind {
			t.Errorf("%s has the API type %s", kind.Kind, kind.api)
		}
		for seed := range 100 {
			data := randomMessage(seed, kind)
			if seed%2 == 1 { // fields that come twice are replaced, merged or appended
				data = slices.Concat(data, unknownFields, message(1, unknownFields), randomMessage(-seed, kind))
			}
			object := reflect.New(kind.api).Interface().(apiObject)
			if err := object.Unmarshal(data); err != nil {
				t.Fatal(err)
			}
			agree(t, kind, must(project(t, kind, data)), must(json.Marshal(object)))
		}
	}
}

// The twin is the generated Unmarshal. It lets some malformed input pass, which may be refused here.
func FuzzProtobuf(f *testing.F) {
	for i, kind := range Kinds {
		f.Add(uint8(i), randomMessage(i, kind))
		f.Add(uint8(i), must(reflect.New(kind.api).Interface().(apiObject).Marshal()))
	}
	f.Fuzz(func(t *testing.T, number uint8, data []byte) {
		kind := Kinds[int(number)%len(Kinds)]
		got, err := project(t, kind, data)
		if err == nil && !json.Valid(got) {
			t.Fatalf("%s is no JSON", got)
		}
		object := reflect.New(kind.api).Interface().(apiObject)
		if object.Unmarshal(data) != nil {
			return
		}
		want, unwritable := json.Marshal(object)
		if unwritable != nil {
			return
		}
		rewritten, removedName := must(project(t, kind, must(object.Marshal()))), []byte(`"secretRef"`)
		if err == nil && bytes.Count(got, removedName) == bytes.Count(rewritten, removedName) { // which the twin drops
			agree(t, kind, got, want)
		}
		agree(t, kind, rewritten, want)
	})
}

// The numbers are those of Gardener's generated.proto, before the fields left it.
func TestAnOlderServersSecretRefsGiveTheirEdges(t *testing.T) {
	name := message(1, message(1, []byte("a")))
	ref := slices.Concat(message(1, []byte("old")), message(2, []byte("garden")))
	for path, c := range map[string]struct {
		resource *gardener.Resource
		spec     []byte
	}{
		"spec.secretRef":              {gardener.BackupBuckets, slices.Concat(message(3, ref), message(4, []byte("a")))},
		"spec.backup.secretRef":       {gardener.Seeds, message(1, message(4, ref))},
		"spec.dns.provider.secretRef": {gardener.Seeds, message(2, message(2, message(2, ref)))},
	} {
		kind, garden := KindOf(c.resource), NewGarden(logr.Discard())
		garden.Apply(kind, kind.Trim(must(project(t, kind, slices.Concat(name, message(2, c.spec))))))
		if len(garden.SeedGraph.Outgoing(Vertex(gardener.Secrets, "garden", "old"))) != 1 {
			t.Errorf("%s of a %s gives no edge", path, kind.Kind)
		}
	}
}

func TestAnEmbeddedConfigurationThatIsNoJSONIsUnreadable(t *testing.T) {
	for _, config := range []string{"{broken", strings.Repeat("[", 10000) + strings.Repeat("]", 10000)} {
		kind := KindOf(gardener.Gardenlets)
		data := slices.Concat(message(1, message(1, []byte("a"))), message(2, message(2, message(1, []byte(config)))))
		if got := kind.Trim(must(project(t, kind, data))); got.Name != "a" || got.record.(*Gardenlet).configReadable {
			t.Errorf("%.10s: got %+v", config, got.record)
		}
	}
}

package encryption

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func filled(b byte) []byte { return bytes.Repeat([]byte{b}, secretSize) }

// format1 is a rotation under way, as clusters hold it.
func format1() map[string][]byte {
	return map[string][]byte{
		"format": []byte("1"), "generation": []byte("2"),
		"key": []byte("key1700000002"), "secret": filled(2),
		"key-1": []byte("key1700000001"), "secret-1": filled(1),
		"key-3": []byte("key1700000003"), "secret-3": filled(3),
	}
}

func TestFormat1(t *testing.T) {
	for name, test := range map[string]struct {
		data map[string][]byte
		want Keyring
	}{
		"never rotated": {map[string][]byte{"key": []byte("key1"), "secret": filled(1)},
			Keyring{Active: Key{1, "key1", filled(1)}}},
		"rotating": {format1(), Keyring{
			Active: Key{2, "key1700000002", filled(2)},
			Others: []Key{{3, "key1700000003", filled(3)}, {1, "key1700000001", filled(1)}},
		}},
	} {
		got, err := ParseKeyring(test.data)
		if err != nil || !reflect.DeepEqual(got, test.want) || !reflect.DeepEqual(got.Data(), test.data) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestDamagedKeyringsAreRefused(t *testing.T) {
	for _, test := range []struct{ entry, value, want string }{
		{"format", "2", "its format is not 1"},
		{"generation", "two", "not a positive number"},
		{"generation", "3", `entry "key-3" is not understood`},
		{"secret", "short", "generation 2 lacks"},
		{"secret-1", "", "generation 1 lacks"},
		{"secret-4", string(filled(4)), `entry "secret-4" is not understood`},
		{"key-x", "name", "not a positive number"},
	} {
		data := format1()
		data[test.entry] = []byte(test.value)
		if _, err := ParseKeyring(data); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.entry, err, test.want)
		}
	}
}

func TestStepsLoseOnlyRetiredKeys(t *testing.T) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Unix(1700000000, 0)
	for range 50 {
		keyring := NewKeyring(1, now)
		if keyring.Active.Name != "key1700000000" {
			t.Fatalf("the first key is named %s", keyring.Active.Name)
		}
		want := map[int]Key{1: keyring.Active}
		for range 12 {
			switch generation := 1 + random.IntN(6); {
			case !keyring.Has(generation):
				active := keyring.Active
				if keyring = keyring.Add(generation, now); !reflect.DeepEqual(keyring.Active, active) {
					t.Fatal("a key was used before every server could know it")
				}
				want[generation] = keyring.Promote(generation).Active
			case random.IntN(2) == 0:
				keyring = keyring.Promote(generation)
			default:
				keyring = keyring.Retire(generation)
				maps.DeleteFunc(want, func(g int, _ Key) bool { return g < generation && g != keyring.Active.Generation })
			}
			stored, err := ParseKeyring(keyring.Data())
			got, names := map[int]Key{}, map[string]bool{}
			for _, key := range stored.keys() {
				got[key.Generation], names[key.Name] = key, true
			}
			if err != nil || !reflect.DeepEqual(got, want) || len(names) != len(want) ||
				stored.Active.Name != keyring.Active.Name {
				t.Fatalf("stored %v (%v), want %v", stored, err, want)
			}
		}
	}
}

func TestConfiguration(t *testing.T) {
	keyring := Keyring{Active: Key{2, "new", []byte("two")}, Others: []Key{{1, "old", []byte("one")}}}
	got := Configuration(keyring, []string{"kept"}, []string{"removed", "kept", "removed"})
	const aescbc = `  - aescbc:
      keys:
      - name: new
        secret: dHdv
      - name: old
        secret: b25l
`
	want := "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\nresources:\n" +
		"- providers:\n" + aescbc + "  - identity: {}\n  resources:\n  - kept\n" +
		"- providers:\n  - identity: {}\n" + aescbc + "  resources:\n  - removed\n"
	if string(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if stored, err := ParseConfiguration(got); err != nil || !slices.Equal(stored.Listed(), []string{"kept", "removed"}) {
		t.Errorf("listed %v, %v", stored.Listed(), err)
	}
	if _, err := ParseConfiguration([]byte("resources: dHdv")); err == nil || strings.Contains(err.Error(), "dHdv") {
		t.Errorf("a damaged configuration gives %v", err)
	}
}

func TestReadableWith(t *testing.T) {
	keyring := Keyring{Active: Key{2, "new", []byte("two")}, Others: []Key{{1, "old", []byte("one")}}}
	for providers, want := range map[string]bool{
		"{aescbc: {keys: [{name: old, secret: b25l}]}}":                                true,
		"{aescbc: {keys: [{name: new, secret: dHdv}, {name: retired, secret: eA==}]}}": true,
		"{identity: {}}, {aescbc: {keys: [{name: retired, secret: eA==}]}}":            true,
		"{aescbc: {keys: [{name: newer, secret: dHdv}, {name: new, secret: dHdv}]}}":   false,
		"{aescbc: {keys: [{name: new, secret: b25l}]}}":                                false,
		"{secretbox: {keys: [{name: new, secret: dHdv}]}}":                             false,
		"": false,
	} {
		stored, err := ParseConfiguration([]byte("resources: [{providers: [{identity: {}}]}, {providers: [" + providers +
			"]}]"))
		if got := stored.ReadableWith(keyring); err != nil || got != want {
			t.Errorf("%s: got %t, %v", providers, got, err)
		}
	}
}

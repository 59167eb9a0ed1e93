// Package encryption keeps the keys with which gardener-apiserver encrypts objects in etcd, and writes the
// configuration that hands them to it. It does no I/O.
package encryption

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	format     = "1"
	secretSize = 32
)

// Key is one AES key. Its generation counts rotations, from 1.
type Key struct {
	Generation int
	Name       string
	Secret     []byte
}

// Keyring holds every key that may have encrypted something, or is about to.
type Keyring struct {
	// Active encrypts what is written.
	Active Key
	// Others only decrypt. They are sorted, newest first.
	Others []Key
}

func NewKeyring(generation int, now time.Time) Keyring {
	return Keyring{Active: Keyring{}.generate(generation, now)}
}

func (r Keyring) generate(generation int, now time.Time) Key {
	key := Key{Generation: generation, Secret: make([]byte, secretSize)}
	rand.Read(key.Secret)
	// Stored objects refer to their key by name, so two keys of the same second must differ.
	sameName := func(k Key) bool { return k.Name == key.Name }
	for seconds := now.Unix(); key.Name == "" || slices.ContainsFunc(r.keys(), sameName); seconds++ {
		key.Name = "key" + strconv.FormatInt(seconds, 10)
	}
	return key
}

func (r Keyring) keys() []Key { return append([]Key{r.Active}, r.Others...) }

func ring(active Key, all []Key) Keyring {
	others := slices.DeleteFunc(slices.Clone(all), func(k Key) bool { return k.Generation == active.Generation })
	slices.SortFunc(others, func(a, b Key) int { return b.Generation - a.Generation })
	return Keyring{Active: active, Others: others}
}

func (r Keyring) Has(generation int) bool {
	return slices.ContainsFunc(r.keys(), func(k Key) bool { return k.Generation == generation })
}

// HasBefore tells whether the ring holds a key of an earlier generation.
func (r Keyring) HasBefore(generation int) bool {
	return slices.ContainsFunc(r.keys(), func(k Key) bool { return k.Generation < generation })
}

// Add is the first step of a rotation: a new key that nothing is written with yet.
func (r Keyring) Add(generation int, now time.Time) Keyring {
	return ring(r.Active, append(r.keys(), r.generate(generation, now)))
}

// Promote is the second step, once every server knows the key. The ring must have that generation.
func (r Keyring) Promote(generation int) Keyring {
	keys := r.keys()
	return ring(keys[slices.IndexFunc(keys, func(k Key) bool { return k.Generation == generation })], keys)
}

// Retire is the last step, once every object has been written with the active key, which always stays.
func (r Keyring) Retire(before int) Keyring {
	return ring(r.Active, slices.DeleteFunc(r.keys(), func(k Key) bool { return k.Generation < before }))
}

// Data is the ring as a Secret holds it. A ring that was never rotated has only the entries key and secret.
func (r Keyring) Data() map[string][]byte {
	data := map[string][]byte{"key": []byte(r.Active.Name), "secret": r.Active.Secret}
	if r.Active.Generation > 1 || len(r.Others) > 0 {
		data["format"], data["generation"] = []byte(format), []byte(strconv.Itoa(r.Active.Generation))
	}
	for _, key := range r.Others {
		suffix := "-" + strconv.Itoa(key.Generation)
		data["key"+suffix], data["secret"+suffix] = []byte(key.Name), key.Secret
	}
	return data
}

// ParseKeyring reads what Data has written. It refuses any entry that it would not write back.
func ParseKeyring(data map[string][]byte) (Keyring, error) {
	if stored, stated := data["format"]; stated && string(stored) != format {
		return Keyring{}, fmt.Errorf("its format is not %s, the only one that this release knows", format)
	}
	active := Key{Generation: 1, Name: string(data["key"]), Secret: data["secret"]}
	if stored, stated := data["generation"]; stated {
		active.Generation, _ = strconv.Atoi(string(stored))
	}
	var others []Key
	for entry, name := range data {
		if suffix, found := strings.CutPrefix(entry, "key-"); found {
			generation, _ := strconv.Atoi(suffix)
			others = append(others, Key{Generation: generation, Name: string(name), Secret: data["secret-"+suffix]})
		}
	}
	parsed := ring(active, others)
	for _, key := range parsed.keys() {
		if key.Generation < 1 {
			return Keyring{}, errors.New("a generation is not a positive number")
		}
		if key.Name == "" || len(key.Secret) != secretSize {
			return Keyring{}, fmt.Errorf("the key of generation %d lacks a name or a secret of %d bytes", key.Generation,
				secretSize)
		}
	}
	understood := parsed.Data()
	for _, entry := range slices.Sorted(maps.Keys(data)) {
		if understood[entry] == nil && entry != "format" && entry != "generation" {
			return Keyring{}, fmt.Errorf("its entry %q is not understood", entry)
		}
	}
	return parsed, nil
}

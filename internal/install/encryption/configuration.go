package encryption

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"

	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/install/object"
)

// Configuration is an EncryptionConfiguration. Of the resources that were ever listed, those that are no longer
// wanted are written in plain and can still be read.
func Configuration(keyring Keyring, wanted, everListed []string) []byte {
	var keys []object.Fields
	for _, key := range keyring.keys() {
		keys = append(keys, object.Fields{"name": key.Name, "secret": base64.StdEncoding.EncodeToString(key.Secret)})
	}
	aescbc, identity := object.Fields{"aescbc": object.Fields{"keys": keys}}, object.Fields{"identity": object.Fields{}}
	entries := []object.Fields{{"resources": wanted, "providers": []object.Fields{aescbc, identity}}}
	if removed := Removed(wanted, everListed); len(removed) > 0 {
		entries = append(entries, object.Fields{"resources": removed, "providers": []object.Fields{identity, aescbc}})
	}
	return []byte(object.YAML(object.Fields{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration",
		"resources": entries}))
}

// Removed returns, sorted, the resources that were taken off the list.
func Removed(wanted, everListed []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(everListed)))
	return slices.DeleteFunc(sorted, func(resource string) bool { return slices.Contains(wanted, resource) })
}

// Stored is a configuration that a cluster holds.
type Stored struct {
	Entries []struct {
		Resources []string `json:"resources"`
		// Providers have one entry each, named after their kind.
		Providers []map[string]struct {
			Keys []Key `json:"keys"`
		} `json:"providers"`
	} `json:"resources"`
}

// ParseConfiguration reads an EncryptionConfiguration.
func ParseConfiguration(text []byte) (Stored, error) {
	var parsed Stored
	// The parser's message could quote a key.
	if decode.CheckYAML(text) != nil || yaml.Unmarshal(text, &parsed) != nil || len(parsed.Entries) == 0 {
		return Stored{}, errors.New("it holds no readable EncryptionConfiguration")
	}
	return parsed, nil
}

// Listed returns the resources of every entry.
func (s Stored) Listed() []string {
	var listed []string
	for _, entry := range s.Entries {
		listed = append(listed, entry.Resources...)
	}
	return listed
}

// Encrypted returns the resources that a server with this configuration encrypts.
func (s Stored) Encrypted() []string { return s.Entries[0].Resources }

// ReadableWith tells whether the keyring decrypts all that a server with this configuration writes.
func (s Stored) ReadableWith(keyring Keyring) bool {
	for _, entry := range s.Entries {
		if len(entry.Providers) == 0 {
			return false
		}
		if _, plain := entry.Providers[0]["identity"]; plain {
			continue
		}
		keys := entry.Providers[0]["aescbc"].Keys
		if len(keys) == 0 || !slices.ContainsFunc(keyring.keys(), func(k Key) bool {
			return k.Name == keys[0].Name && bytes.Equal(k.Secret, keys[0].Secret)
		}) {
			return false
		}
	}
	return true
}

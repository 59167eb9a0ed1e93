package encryption

import (
	"encoding/base64"
	"errors"
	"slices"

	"sigs.k8s.io/yaml"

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
	return []byte(object.YAML(object.Fields{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration", "resources": entries}))
}

// Removed returns, sorted, the resources that were taken off the list.
func Removed(wanted, everListed []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(everListed)))
	return slices.DeleteFunc(sorted, func(resource string) bool { return slices.Contains(wanted, resource) })
}

// Listed returns the resources of every entry of a configuration.
func Listed(configuration []byte) ([]string, error) {
	var parsed struct {
		Resources []struct {
			Resources []string `json:"resources"`
		} `json:"resources"`
	}
	// The parser's message could quote a key.
	if yaml.Unmarshal(configuration, &parsed) != nil || len(parsed.Resources) == 0 {
		return nil, errors.New("it holds no readable EncryptionConfiguration")
	}
	var listed []string
	for _, entry := range parsed.Resources {
		listed = append(listed, entry.Resources...)
	}
	return listed, nil
}

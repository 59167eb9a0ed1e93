package state

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// noReferences are known fields that look like references or hold some, but lead to no object of the garden, or lead to
// the object's owner.
var noReferences = []string{"additionalVolumes", "env", "providerConfig", "values", "seedRef", "shootRef"}

// ApparentReferences lists what looks like a reference in a spec: an object with a name under a key that ends in Ref,
// and a key that ends in SecretName. A later Gardener's graph may follow one that we do not know. A reference that does
// not say otherwise is to a Secret in the given namespace, or in garden.
func ApparentReferences(spec []byte, namespace string) []Mention {
	s := referenceScan{namespace: cmp.Or(namespace, gardener.GardenNamespace),
		Decoder: jsontext.NewDecoder(bytes.NewBuffer(spec), jsontext.AllowDuplicateNames(true),
			jsontext.AllowInvalidUTF8(true))}
	s.value("")
	return s.found
}

type referenceScan struct {
	*jsontext.Decoder
	namespace string
	found     []Mention
}

// value reads the value under a key, and gives its text if it is a string.
func (s *referenceScan) value(key string) string {
	if slices.Contains(noReferences, key) {
		_ = s.SkipValue() // like every error here, it ends the scan; the JSON has been parsed before
		return ""
	}
	token, _ := s.ReadToken()
	switch token.Kind() {
	case '"':
		if strings.HasSuffix(key, "SecretName") {
			s.note(key, graph.Vertex{Name: token.String()})
		}
		return token.String()
	case '[':
		for kind := s.PeekKind(); kind != ']' && kind != 0; kind = s.PeekKind() {
			s.value(key)
		}
		_, _ = s.ReadToken()
	case '{':
		if named := s.members(); strings.HasSuffix(key, "Ref") {
			s.note(key, named)
		}
	}
	return ""
}

func (s *referenceScan) members() (named graph.Vertex) {
	for token, _ := s.ReadToken(); token.Kind() == '"'; token, _ = s.ReadToken() {
		key := token.String()
		switch text := s.value(key); key {
		case "kind":
			named.Kind = text
		case "namespace":
			named.Namespace = text
		case "name":
			named.Name = text
		}
	}
	return named
}

func (s *referenceScan) note(key string, named graph.Vertex) {
	if named.Kind == "" && strings.HasSuffix(key, "onfigMapRef") {
		named.Kind = gardener.ConfigMaps.Kind
	}
	named.Kind = cmp.Or(named.Kind, gardener.Secrets.Kind)
	if resource := ResourceOf(named); resource == nil || resource.Namespaced {
		named.Namespace = cmp.Or(named.Namespace, s.namespace)
	}
	if named.Name != "" {
		s.found = append(s.found, Mention{Field: key, Object: named})
	}
}

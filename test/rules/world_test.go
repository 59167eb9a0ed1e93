package rules_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
	"example.com/garden-admission/test/internal/rig"
)

// tree is an object or a part of one. It is never changed once it is stored, so versions can share parts.
type tree = map[string]any

// at gives the value under a path of keys, or the zero value.
func at[T any](value any, path ...string) T {
	for _, key := range path {
		parent, _ := value.(tree)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

// world stands in for the API servers' storage. It answers live reads with whole objects, as they would.
type world struct {
	state.Live
	garden  *state.Garden
	objects map[graph.Vertex]tree
}

var firstObjects = sync.OnceValue(func() map[graph.Vertex]tree {
	var file struct{ Parts, Objects map[string]tree }
	readPromiseData("garden.yaml", &file)
	objects := map[graph.Vertex]tree{}
	for name, parts := range file.Objects {
		w := write{Do: "CREATE " + name}
		objects[w.target()] = merged(blank(w.target()), spelledOut("", parts).(tree))
	}
	return objects
})

func newWorld(t *testing.T) *world {
	empty, err := manifest.Load(manifest.FS(fstest.MapFS{}), logr.Discard())
	rig.Must(t, err)
	w := &world{empty, empty.Garden, map[graph.Vertex]tree{}}
	for name, object := range firstObjects() {
		w.put(name, object)
	}
	return w
}

// put stores an object, or removes it if it is nil.
func (w *world) put(name graph.Vertex, object tree) {
	w.objects[name] = object
	switch kind := state.KindOf(resourceOf(name.Kind)); {
	case kind == nil:
	case object == nil:
		w.garden.Delete(kind, gardener.Key{Namespace: name.Namespace, Name: name.Name})
	default:
		w.garden.Apply(kind, kind.Trim(asJSON(object)))
	}
}

func (w *world) Get(_ context.Context, r *gardener.Resource, key gardener.Key, extent state.Extent) ([]byte, error) {
	if !r.Namespaced {
		key.Namespace = ""
	}
	object := w.objects[vertex(r.Kind, key.Namespace, key.Name)]
	if object == nil {
		return nil, state.ErrNotFound
	} else if extent == state.MetadataOnly {
		object = tree{"metadata": object["metadata"]}
	}
	return asJSON(object), nil
}

func vertex(kind, namespace, name string) graph.Vertex {
	return graph.Vertex{Kind: kind, Namespace: namespace, Name: name}
}

// vertexNamed reads [NAMESPACE/]NAME.
func vertexNamed(kind, name string) graph.Vertex {
	if namespace, name, namespaced := strings.Cut(name, "/"); namespaced {
		return vertex(kind, namespace, name)
	}
	return vertex(kind, "", name)
}

func resourceOf(kindOrPlural string) *gardener.Resource {
	return gardener.Resources[slices.IndexFunc(gardener.Resources, func(r *gardener.Resource) bool {
		return r.Kind == kindOrPlural || r.Plural == kindOrPlural
	})]
}

// uidOf is short for Seeds and Shoots, after which other objects are named.
func uidOf(kind, name string) string {
	if kind == "Seed" || kind == "Shoot" {
		return "uid-" + name
	}
	return "uid-" + strings.ToLower(kind) + "-" + name
}

func blank(name graph.Vertex) tree {
	metadata := tree{"name": name.Name, "uid": uidOf(name.Kind, name.Name), "resourceVersion": "1",
		"creationTimestamp": time.Now().UTC().Format(time.RFC3339)}
	if name.Namespace != "" {
		metadata["namespace"] = name.Namespace
	}
	return tree{"apiVersion": resourceOf(name.Kind).APIVersion(), "kind": name.Kind, "metadata": metadata}
}

// merged applies a JSON merge patch to a copy. Like the API servers, it leaves out empty metadata.
func merged(object, patch tree) tree {
	result := tree{}
	maps.Copy(result, object)
	for key, value := range patch {
		if part, isTree := value.(tree); isTree {
			part = merged(at[tree](object, key), part)
			if value = part; len(part) == 0 && (key == "labels" || key == "annotations") {
				value = nil
			}
		}
		if result[key] = value; value == nil {
			delete(result, key)
		}
	}
	return result
}

// spelledOut replaces the short forms that testdata/promise/garden.yaml lists.
func spelledOut(key string, value any) any {
	switch value := value.(type) {
	case tree:
		result := tree{}
		for inner, part := range value {
			if text, isText := part.(string); isText && key == "data" {
				result[inner] = base64.StdEncoding.EncodeToString([]byte(text))
			} else {
				result[inner] = spelledOut(inner, part)
			}
		}
		return result
	case []any:
		var result []any
		for _, item := range value {
			result = append(result, spelledOut(key, item))
		}
		return result
	case string:
		return spelledOutText(key, value)
	}
	return value
}

func spelledOutText(key, text string) any {
	kind, name, _ := strings.Cut(text, " ")
	switch {
	case key == "request":
		return base64.StdEncoding.EncodeToString(certificateRequest(promiseUser(text))["request"].([]byte))
	case key == "ownerReferences":
		name, suffix, _ := strings.Cut(name, " ")
		return tree{"apiVersion": resourceOf(kind).APIVersion(), "kind": kind, "name": name,
			"uid": uidOf(kind, name) + suffix, "controller": true, "blockOwnerDeletion": true}
	case strings.HasSuffix(key, "Ref"):
		named := vertexNamed(kind, name)
		reference := tree{"apiVersion": resourceOf(kind).APIVersion(), "kind": kind, "name": named.Name}
		if named.Namespace != "" {
			reference["namespace"] = named.Namespace
		}
		return reference
	}
	return text
}

func tokenID(namespace, name string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(namespace+"--"+name)))[:6]
}

var tokenIDs = regexp.MustCompile(`id\(([\w-]+)/([\w-]+)\)`)

func withTokenIDs(text string) string {
	return tokenIDs.ReplaceAllStringFunc(text, func(call string) string {
		parts := tokenIDs.FindStringSubmatch(call)
		return tokenID(parts[1], parts[2])
	})
}

func readPromiseData(name string, into any) {
	text, err := os.ReadFile("testdata/promise/" + name)
	if err == nil {
		text, err = yaml.YAMLToJSON([]byte(withTokenIDs(string(text)))) // strict YAML would refuse overriding a merged key
	}
	if err == nil {
		err = yaml.UnmarshalStrict(text, into)
	}
	if err != nil {
		panic(err)
	}
}

func asJSON(object tree) []byte {
	if object == nil {
		return nil
	}
	text, err := json.Marshal(object)
	if err != nil {
		panic(err)
	}
	return text
}

package object

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const contentNamedLabel = "resources.gardener.cloud/garbage-collectable-reference"

// Digest changes with every key and value of data.
func Digest[V string | []byte](data map[string]V) string {
	var digests []byte
	for _, key := range slices.Sorted(maps.Keys(data)) {
		digest := sha256.Sum256([]byte(key + "\x00" + string(data[key])))
		digests = hex.AppendEncode(digests, digest[:])
	}
	digest := sha256.Sum256(digests)
	return hex.EncodeToString(digest[:])
}

// ContentNamedSecret is an immutable Secret whose name changes with its data, which restarts the pods that mount it.
func ContentNamedSecret(namespace, prefix string, labels Labels, data map[string][]byte) *Object {
	return contentNamed(From(&corev1.Secret{ObjectMeta: Meta(namespace, prefix, labels), Data: data}), Digest(data))
}

// ContentNamedConfigMap is ContentNamedSecret for a ConfigMap.
func ContentNamedConfigMap(namespace, prefix string, labels Labels, data map[string]string) *Object {
	return contentNamed(From(&corev1.ConfigMap{ObjectMeta: Meta(namespace, prefix, labels), Data: data}), Digest(data))
}

func contentNamed(o *Object, digest string) *Object {
	o.SetName(o.GetName() + "-" + digest[:8])
	o.SetLabels(Merge(o.GetLabels(), Labels{contentNamedLabel: "true"}))
	o.Object["immutable"] = true
	return o
}

// IsContentNamed tells whether pods refer to o by a name that depends on its content.
func IsContentNamed(o *Object) bool {
	return o.GetLabels()[contentNamedLabel] == "true"
}

// Redacted copies o without a Secret's values. The stand-in is not base64, so no cluster accepts the copy in place
// of the real Secret.
func Redacted(o *Object) *Object {
	o = o.DeepCopy()
	if o.GetKind() != "Secret" {
		return o
	}
	data, _ := o.Object["data"].(Fields)
	for key := range data {
		data[key] = "(redacted)"
	}
	// kubectl and other tools keep a copy of the object in an annotation.
	for key := range o.GetAnnotations() {
		if !strings.HasPrefix(key, "garden-installer/") {
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", key)
		}
	}
	return o
}

// Package object holds what the installer's components share to describe Kubernetes objects.
package object

import (
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

type Object = unstructured.Unstructured

// Fields is a part of an object whose Go type the installer does not import.
type Fields = map[string]any

type Labels = map[string]string

// Ref names an object. Inventories store it, so its keys are fixed.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// NewRef names an object or, without a name, those of a kind.
func NewRef(apiVersion, kind, namespace, name string) Ref {
	return Ref{apiVersion, kind, namespace, name}
}

func RefOf(o *Object) Ref { return Ref{o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName()} }

func Refs(objects []*Object) []Ref {
	refs := make([]Ref, len(objects))
	for i, o := range objects {
		refs[i] = RefOf(o)
	}
	return refs
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Resource is where the API serves the kind. It needs no discovery, which fails while an aggregated API is down.
func (r Ref) Resource() schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(r.APIVersion, r.Kind))
	if strings.HasSuffix(r.Kind, "ay") {
		resource.Resource = strings.ToLower(r.Kind) + "s"
	}
	return resource
}

// IsCustom tells whether the kind needs a CRD.
func (r Ref) IsCustom() bool {
	return r.Kind == VPAKind || strings.HasSuffix(r.Resource().Group, ".istio.io")
}

// ID is the same for one object in every version of its API.
func (r Ref) ID() string {
	return r.Resource().GroupResource().String() + "/" + r.Namespace + "/" + r.Name
}

func Meta(namespace, name string, labels Labels) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
}

// From converts an object of a built-in kind.
func From(typed runtime.Object) *Object {
	o := &Object{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(typed))}
	kinds, _, err := scheme.Scheme.ObjectKinds(typed)
	o.SetGroupVersionKind(must(kinds, err)[0])
	delete(o.Object, "status")
	return o
}

// Custom builds an object of any other kind.
func Custom(apiVersion, kind string, metadata metav1.ObjectMeta, spec Fields) *Object {
	o := &Object{}
	encoded := must(json.Marshal(Fields{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": spec}))
	return must(o, o.UnmarshalJSON(encoded))
}

// As converts o to its Go type.
func As[T any](o *Object) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed); err != nil {
		return nil, fmt.Errorf("reading %s: %w", RefOf(o), err)
	}
	return typed, nil
}

func YAML(document any) string {
	return string(must(yaml.Marshal(document)))
}

// Merge combines labels into a new map. Later ones win.
func Merge(all ...Labels) Labels {
	merged := Labels{}
	for _, labels := range all {
		maps.Copy(merged, labels)
	}
	return merged
}

// must is for conversions of the installer's own types, which only a programming error can break.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

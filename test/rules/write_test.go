package rules_test

import (
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/pkg/graph"
)

// write is what a client sends to an API server.
type write struct {
	// As is a seed's name or "root", for their gardenlets, or else a whole user name.
	As string
	// Do is "CREATE|UPDATE|DELETE RESOURCE[/SUBRESOURCE] [NAMESPACE/]NAME".
	Do string
	// With is a merge patch: of the stored object, or for a CREATE of Usual.
	With tree
	// Usual is the part of a new object that a failure need not show.
	Usual tree
	// ByRBAC says that RBAC allows the write, so that no authorizer of ours is asked.
	ByRBAC bool
}

func promiseUser(as string) string {
	switch {
	case strings.Contains(as, ":"):
		return as
	case as == "root":
		return "gardener.cloud:system:shoot:garden-dev:root"
	}
	return "gardener.cloud:system:seed:" + as
}

func (w write) String() string {
	text := w.As + ": " + w.Do
	if len(w.With) > 0 {
		text += " " + strings.NewReplacer(`":`, ": ", `,"`, ", ", `"`, "").Replace(string(asJSON(w.With)))
	}
	return text
}

func (w write) verb() string { return w.Do[:strings.IndexByte(w.Do, ' ')] }

// sort is Do without the name.
func (w write) sort() string { return w.Do[:strings.LastIndexByte(w.Do, ' ')] }

func (w write) subresource() string {
	_, subresource, _ := strings.Cut(w.sort(), "/")
	return subresource
}

func (w write) target() graph.Vertex {
	words := strings.Fields(w.Do)
	plural, _, _ := strings.Cut(words[1], "/")
	return vertexNamed(resourceOf(plural).Kind, words[2])
}

// outcome gives the object as validating admission sees it, and as it is then stored.
func (w write) outcome(in *world) tree {
	target := w.target()
	old := in.objects[target]
	switch w.verb() {
	case "DELETE":
		return nil
	case "CREATE":
		old = merged(blank(target), spelledOut("", w.Usual).(tree))
	}
	object := merged(old, spelledOut("", w.With).(tree))
	switch {
	case w.subresource() == "token":
		if object["kind"] = "TokenRequest"; target.Kind == "ServiceAccount" {
			object["apiVersion"] = "authentication.k8s.io/v1"
		}
	case target.Kind == "CertificateSigningRequest":
		object = merged(object, tree{"spec": tree{"username": promiseUser(w.As)}})
	case target.Kind == "Bastion" && w.subresource() == "":
		shoot := in.objects[vertex("Shoot", target.Namespace, at[string](object, "spec", "shootRef", "name"))]
		object = merged(object, tree{"spec": tree{"seedName": at[any](shoot, "spec", "seedName")}})
	}
	return object
}

// request gives the admission request, with the bookkeeping that the API servers add to every write.
func (w write) request(object, old tree) *admission.Request {
	target, user := w.target(), query.UsualIdentity(promiseUser(w.As))
	resource := resourceOf(target.Kind)
	if w.verb() == "CREATE" {
		old = nil
	}
	subject := old
	if object != nil {
		subject = object
		bookkeeping := tree{"managedFields": []any{tree{"manager": "gardenlet", "operation": "Update"}}}
		if string(asJSON(at[tree](object, "spec"))) != string(asJSON(at[tree](old, "spec"))) {
			bookkeeping["generation"] = 2
		}
		object = merged(object, tree{"metadata": bookkeeping})
	}
	kind := metav1.TypeMeta{APIVersion: at[string](subject, "apiVersion"), Kind: at[string](subject, "kind")}
	return &admission.Request{
		UID: "the-uid", Operation: admissionv1.Operation(w.verb()), User: user.User, Groups: user.Groups,
		Kind:        metav1.GroupVersionKind(kind.GroupVersionKind()),
		Resource:    metav1.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Plural},
		SubResource: w.subresource(), Namespace: target.Namespace, Name: target.Name,
		Object: asJSON(object), OldObject: asJSON(old),
	}
}

// Package rig runs the real binary beside a real control plane, in which CRDs stand in for gardener-apiserver.
package rig

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/test/internal/controlplane"
)

// Garden is a control plane that serves Gardener's kinds.
type Garden struct {
	Env   *envtest.Environment
	Admin client.Client
	// Controller has exactly the role that Gardener gives its admission controller, and so has the file Kubeconfig.
	Controller *rest.Config
	Kubeconfig string
}

// StartGarden starts a garden that ends with the test. configure may change kube-apiserver's flags.
func StartGarden(t testing.TB, configure ...func(*envtest.Arguments)) *Garden {
	t.Helper()
	env := &envtest.Environment{}
	for _, resource := range gardener.Resources {
		if IsGardeners(resource) {
			env.CRDs = append(env.CRDs, CRD(resource))
		}
	}
	return startGarden(t, env, configure...)
}

func startGarden(t testing.TB, env *envtest.Environment, configure ...func(*envtest.Arguments)) *Garden {
	t.Helper()
	ctrllog.SetLogger(logr.Discard())
	for _, change := range configure {
		change(env.ControlPlane.GetAPIServer().Configure())
	}
	g := &Garden{Env: controlplane.Start(t, env)}
	var err error
	g.Admin, err = client.New(env.Config, client.Options{})
	Must(t, err)

	name := metav1.ObjectMeta{Name: "admission-controller"}
	Must(t, g.Admin.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: GardenersRole()}))
	Must(t, g.Admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
	}))
	g.Controller, g.Kubeconfig = g.AddUser(t, name.Name)
	return g
}

// AddUser gives a user's connection, and the path of a kubeconfig with the same.
func (g *Garden) AddUser(t testing.TB, name string, groups ...string) (*rest.Config, string) {
	t.Helper()
	user, err := g.Env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	Must(t, err)
	text, err := user.KubeConfig()
	Must(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, os.WriteFile(path, text, 0o600))
	return user.Config(), path
}

// GardenersRole is written out, not derived from the product, so that tests notice a read that Gardener does not grant.
func GardenersRole() []rbacv1.PolicyRule {
	reads := func(group, resources string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources),
			Verbs: []string{"get", "list", "watch"}}
	}
	return []rbacv1.PolicyRule{
		reads(
			"core.gardener.cloud", "backupbuckets backupentries controllerdeployments controllerinstallations internalsecrets "+
				"projects secretbindings seeds shoots shootstates"),
		reads("seedmanagement.gardener.cloud", "gardenlets managedseeds"),
		reads("operations.gardener.cloud", "bastions"),
		reads("security.gardener.cloud", "credentialsbindings"),
		reads("", "configmaps namespaces secrets serviceaccounts"),
		reads("coordination.k8s.io", "leases"),
		reads("certificates.k8s.io", "certificatesigningrequests"),
		{APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}, Verbs: []string{"create"}},
	}
}

// CRD stands in for one of Gardener's resources. It neither validates nor defaults, and status is an ordinary field.
func CRD(resource *gardener.Resource) *apiextensionsv1.CustomResourceDefinition {
	anything := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	schema, spec := anything, anything
	spec.Properties = map[string]apiextensionsv1.JSONSchemaProps{"seedName": {Type: "string"}}
	schema.Properties = map[string]apiextensionsv1.JSONSchemaProps{"spec": spec}
	scope := apiextensionsv1.ClusterScoped
	if resource.Namespaced {
		scope = apiextensionsv1.NamespaceScoped
	}
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: resource.String()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: resource.Group, Scope: scope, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: resource.Kind,
				Plural: resource.Plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: resource.Version, Served: true, Storage: true,
				Schema:           &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &schema},
				SelectableFields: []apiextensionsv1.SelectableField{{JSONPath: ".spec.seedName"}},
			}},
		},
	}
}

// YAML reads manifests from text.
func YAML(text string) manifest.Source {
	return manifest.Paths([]string{"-"}, strings.NewReader(text), nil)
}

// Objects reads all of a source.
func Objects(t testing.TB, source manifest.Source) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	Must(t, source(func(document manifest.Document) error {
		object := &unstructured.Unstructured{}
		if string(document.JSON) == "null" {
			return nil
		}
		objects = append(objects, object)
		return object.UnmarshalJSON(document.JSON)
	}))
	return objects
}

// Put creates or replaces objects, Namespaces first. The API server gives them new UIDs.
func (g *Garden) Put(t testing.TB, source manifest.Source) {
	t.Helper()
	objects := Objects(t, source)
	for _, namespaces := range []bool{true, false} {
		for _, object := range objects {
			if (object.GetKind() == "Namespace") == namespaces {
				Must(t, g.put(t.Context(), object))
			}
		}
	}
}

func (g *Garden) put(ctx context.Context, object *unstructured.Unstructured) error {
	object.SetUID("")
	if err := g.Admin.Create(ctx, object.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		return err
	}
	stored := object.DeepCopy()
	if err := g.Admin.Get(ctx, client.ObjectKeyFromObject(object), stored); err != nil {
		return err
	}
	object.SetResourceVersion(stored.GetResourceVersion())
	return g.Admin.Update(ctx, object)
}

// Delete deletes an object.
func (g *Garden) Delete(t testing.TB, resource *gardener.Resource, namespace, name string) {
	t.Helper()
	Must(t, g.Admin.Delete(t.Context(), Object(resource, namespace, name)))
}

// Object is an object with nothing but its identity.
func Object(resource *gardener.Resource, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(resource.APIVersion())
	object.SetKind(resource.Kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

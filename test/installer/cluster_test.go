package installer_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/install/object"
)

// background outlives a test, since cleanups also reach the clusters.
var background = context.Background()

// kinds are all that the installer writes, and the few more that the tests do.
var kinds = map[string]string{
	"v1":                              "Namespace ConfigMap Secret Service ServiceAccount Endpoints Pod",
	"apps/v1":                         "Deployment",
	"autoscaling/v2":                  "HorizontalPodAutoscaler",
	"autoscaling.k8s.io/v1":           "VerticalPodAutoscaler",
	"policy/v1":                       "PodDisruptionBudget",
	"scheduling.k8s.io/v1":            "PriorityClass",
	"networking.k8s.io/v1":            "NetworkPolicy",
	"discovery.k8s.io/v1":             "EndpointSlice",
	"rbac.authorization.k8s.io/v1":    "Role RoleBinding ClusterRole ClusterRoleBinding",
	"apiregistration.k8s.io/v1":       "APIService",
	"admissionregistration.k8s.io/v1": "ValidatingWebhookConfiguration",
	"networking.istio.io/v1":          "Gateway VirtualService DestinationRule Sidecar",
	"networking.istio.io/v1alpha3":    "EnvoyFilter",
	"security.istio.io/v1":            "PeerAuthentication",
}

// cluster is the tests' own access. Objects are named as in the installer's output: "Kind namespace/name".
type cluster struct {
	config *rest.Config
	client dynamic.Interface
}

func (c cluster) resource(name string) (dynamic.ResourceInterface, string) {
	kind, name, _ := strings.Cut(name, " ")
	namespace, short, namespaced := strings.Cut(name, "/")
	if !namespaced {
		namespace, short = "", name
	}
	var resource schema.GroupVersionResource
	for apiVersion, served := range kinds {
		if slices.Contains(strings.Fields(served), kind) {
			resource = object.Ref{APIVersion: apiVersion, Kind: kind}.Resource()
		}
	}
	return c.client.Resource(resource).Namespace(namespace), short
}

func (c cluster) read(name string) (*object.Object, error) {
	client, short := c.resource(name)
	return client.Get(background, short, metav1.GetOptions{})
}

func read[T any](c cluster, name string) (*T, error) {
	live, err := c.read(name)
	if err != nil {
		return nil, err
	}
	return object.As[T](live)
}

func get[T any](t *testing.T, c cluster, name string) *T {
	t.Helper()
	typed, err := read[T](c, name)
	must(t, err)
	return typed
}

func (c cluster) field(t *testing.T, name string, path ...string) any {
	t.Helper()
	live, err := c.read(name)
	must(t, err)
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
	return value
}

// has counts an object that is being deleted as gone.
func (c cluster) has(t *testing.T, name string) bool {
	t.Helper()
	live, err := c.read(name)
	if apierrors.IsNotFound(err) {
		return false
	}
	must(t, err)
	return live.GetDeletionTimestamp() == nil
}

func (c cluster) expect(t *testing.T, present bool, names ...string) {
	t.Helper()
	for _, name := range names {
		if c.has(t, name) != present {
			t.Errorf("%s: exists is %t, want %t", name, !present, present)
		}
	}
}

func parse(t *testing.T, manifest string) *object.Object {
	t.Helper()
	o := &object.Object{}
	must(t, yaml.Unmarshal([]byte(manifest), o))
	return o
}

// create makes an object that is deleted with the test.
func (c cluster) create(t *testing.T, manifest string) {
	t.Helper()
	o := parse(t, manifest)
	name := object.RefOf(o).String()
	client, _ := c.resource(name)
	_, err := client.Create(background, o, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	must(t, err)
	t.Cleanup(func() { c.delete(t, name) })
}

func (c cluster) delete(t *testing.T, name string) {
	t.Helper()
	client, short := c.resource(name)
	if err := client.Delete(background, short, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		must(t, err)
	}
	if strings.HasPrefix(name, "Namespace ") {
		must(t, c.finalize(name))
	}
}

func (c cluster) patch(name, patch string, subresource ...string) error {
	body, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil {
		return err
	}
	client, short := c.resource(name)
	_, err = client.Patch(background, short, types.MergePatchType, body, metav1.PatchOptions{FieldManager: "someone-else"},
		subresource...)
	return err
}

// names lists a kind, in one namespace if the argument is "Kind namespace/".
func (c cluster) names(t *testing.T, kind string, keep func(*object.Object) bool) []string {
	t.Helper()
	client, _ := c.resource(kind)
	list, err := client.List(background, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(t, err)
	var names []string
	for _, item := range list.Items {
		if item.GetDeletionTimestamp() == nil && keep(&item) {
			names = append(names, object.RefOf(&item).String())
		}
	}
	return names
}

// members are the objects, of any kind, that belong to sets whose owner starts with the prefix.
func (c cluster) members(t *testing.T, prefix string) []string {
	t.Helper()
	var all []string
	for _, served := range kinds {
		for _, kind := range strings.Fields(served) {
			all = append(all, c.names(t, kind, func(o *object.Object) bool {
				return strings.HasPrefix(o.GetAnnotations()["garden-installer/set"], prefix)
			})...)
		}
	}
	slices.Sort(all)
	return all
}

// rollOut reports what the Deployment controller would once every pod is new and ready.
func (c cluster) rollOut(name string) error {
	deployment, err := read[appsv1.Deployment](c, name)
	if apierrors.IsNotFound(err) || err == nil && deployment.Status.ObservedGeneration == deployment.Generation {
		return nil
	}
	if err != nil {
		return err
	}
	return c.patch(name, fmt.Sprintf(`status: {observedGeneration: %d, replicas: %d, updatedReplicas: %[2]d,
  readyReplicas: %[2]d, availableReplicas: %[2]d, conditions: [{type: Available, status: "True", reason: Ready}]}`,
		deployment.Generation, *deployment.Spec.Replicas), "status")
}

// finalize ends the deletion of one namespace. Another may belong to a test that needs it to stay.
func (c cluster) finalize(name string) error {
	namespace, err := c.read(name)
	if err == nil && namespace.GetDeletionTimestamp() != nil {
		client, _ := c.resource(name)
		namespace.Object["spec"] = object.Fields{}
		_, err = client.Update(background, namespace, metav1.UpdateOptions{}, "finalize")
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Package guard_test runs the guard, with the role and the arguments of its charts, against a real kube-apiserver.
package guard_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/internal/cli/status"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	namespace = "extension-garden-admission"
	account   = "extension-admission-garden-admission"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = controlplane.Root(), os.Stderr
	output, err := command.Output()
	rig.Must(t, err)
	return string(output)
}

// render pulls a chart out of its artifact, and gives it the values that gardener-operator does.
func render(t *testing.T, dist, part, namespace, values string) []*unstructured.Unstructured {
	folder := t.TempDir()
	run(t, "tar", "-xf", filepath.Join(dist, "garden-admission-guard-"+part+"_v1.2.3_chart.tar"), "-C", folder)
	index, err := layout.ImageIndexFromPath(folder)
	rig.Must(t, err)
	tags, err := index.IndexManifest()
	rig.Must(t, err)
	artifact, err := index.Image(tags.Manifests[0].Digest)
	rig.Must(t, err)
	manifest, err := artifact.Manifest()
	rig.Must(t, err)
	if manifest.Layers[0].MediaType != "application/vnd.cncf.helm.chart.content.v1.tar+gzip" {
		t.Fatalf("the artifact is %+v", manifest)
	}
	text, err := os.ReadFile(filepath.Join(dist, "garden-admission-guard_v1.2.3_extension.yaml"))
	rig.Must(t, err)
	admission, _, _ := unstructured.NestedMap(rig.Objects(t, rig.YAML(string(text)))[0].Object, "spec", "deployment",
		"admission")
	ref, _, _ := unstructured.NestedString(admission, part+"Cluster", "helm", "ociRepository", "ref")
	if ref != "registry.example.org/x/garden-admission-guard-"+part+":v1.2.3" {
		t.Errorf("the Extension names %q", ref)
	}
	own, err := json.Marshal(admission["values"])
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(filepath.Join(folder, "values"), own, 0o600))
	helm := strings.TrimSpace(run(t, "bash", "test/release/tool.sh", "helm"))
	return rig.Objects(t, rig.YAML(run(t, helm, "template", "garden-admission", "--namespace", namespace,
		filepath.Join(folder, "blobs", "sha256", manifest.Layers[0].Digest.Hex), "--values", filepath.Join(folder, "values"),
		"--set-json", "gardener="+values)))
}

type scene struct {
	*rig.Garden
	t          *testing.T
	kubeconfig string
	gardenlet  client.Client
}

// newScene has the sample garden, in which RBAC allows clients as much as Gardener's controller does, and more.
func newScene(t *testing.T) *scene {
	s := &scene{Garden: rig.StartGarden(t), t: t}
	seeds := rig.Object(&gardener.Resource{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
		"", gardener.Seeds.String())
	s.Put(t, sample.Garden())
	rig.Must(t, s.Admin.Patch(t.Context(), seeds, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op":"add","path":"/spec/versions/0/subresources","value":{"status":{}}}]`))))
	s.Put(t, rig.YAML(`
{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: seed-aws-eu}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: gardener-system-seed-lease}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: gardener-system-seed-lease, name: aws-eu}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: clients}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: Group, name: "gardener.cloud:system:seeds"}, {kind: Group, name: "system:bootstrappers"}]`))
	user := rig.Gardenlet("aws-eu")
	s.AwaitRBAC(t, user, gardener.Shoots)
	s.AwaitCaches(t)
	_, s.kubeconfig = s.AddUser(t, "operator", "system:masters")
	s.gardenlet = s.as(user)
	return s
}

func (s *scene) as(user rig.User) client.Client {
	connection, _ := s.AddUser(s.t, user.Username, user.Groups...)
	c, err := client.New(connection, client.Options{DryRun: new(true), Mapper: s.Admin.RESTMapper()})
	rig.Must(s.t, err)
	return c
}

func (s *scene) patch(c client.Client, object client.Object, patch string) error {
	return c.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

const namesForeign = `{"spec":{"backup":{"credentialsRef":{"namespace":"garden-research","name":"gcp-credentials"}}}}`

func seed() client.Object { return rig.Object(gardener.Seeds, "", "aws-eu") }

func (s *scene) attempt() string { return fmt.Sprint(s.patch(s.gardenlet, seed(), namesForeign)) }

func (s *scene) isStopped() bool { return strings.Contains(s.attempt(), "granted-references") }

func (s *scene) heartbeat() error {
	return s.patch(s.gardenlet, rig.Object(gardener.Leases, gardener.SeedLeaseNamespace, "aws-eu"), "{}")
}

func (s *scene) registration() *registrationv1.ValidatingWebhookConfiguration {
	stored := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: endpoints.GuardName}}
	rig.Must(s.t, client.IgnoreNotFound(s.Admin.Get(s.t.Context(), client.ObjectKeyFromObject(stored), stored)))
	return stored
}

// status waits for an answer, since the command reads from the API server's caches.
func (s *scene) status(code int, texts ...string) {
	s.t.Helper()
	var output []byte
	defer func() {
		if s.t.Failed() {
			s.t.Logf("status said:\n%s", output)
		}
	}()
	rig.Eventually(s.t, fmt.Sprint("status exits with ", code, " and says ", texts), func() bool {
		command := exec.Command(rig.Binary(s.t), "status", "--kubeconfig", s.kubeconfig)
		output, _ = command.CombinedOutput() // the exit code tells
		return command.ProcessState.ExitCode() == code &&
			!slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(output), text) })
	})
}

func (s *scene) settings(text string) {
	s.Put(s.t, rig.YAML(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, data: {config.yaml: %q}, "+
		"metadata: {namespace: kube-system, name: garden-admission}}", text)))
}

// install applies the garden's chart, and gives the container of the other.
func (s *scene) install() (args []string, configuration string) {
	t, dist := s.t, s.t.TempDir()
	run(t, "go", "run", "./hack/release", "--version=v1.2.3", "--platforms=linux/amd64", "--out", dist,
		"--registry=registry.example.org/x", "extension")
	for _, object := range render(t, dist, "virtual", namespace,
		`{"virtualCluster":{"enabled":true,"serviceAccount":{"namespace":"kube-system","name":"`+account+`"}}}`) {
		rig.Must(t, s.Admin.Create(t.Context(), object, client.FieldValidation("Strict")))
	}
	var monitoring string
	for _, object := range render(t, dist, "runtime", "garden", `{"runtimeCluster":{"priorityClassName":"high"},`+
		`"virtualCluster":{"enabled":true,"namespace":"`+namespace+`"}}`) {
		switch object.GetKind() {
		case "ServiceMonitor", "PrometheusRule":
			text, _ := object.MarshalJSON() // it was JSON
			monitoring += string(text)
			continue
		case "ConfigMap":
			configuration, _, _ = unstructured.NestedString(object.Object, "data", "config.yaml")
		case "Deployment":
			containers, _, _ := unstructured.NestedSlice(object.Object, "spec", "template", "spec", "containers")
			container := containers[0].(map[string]any)
			args, _, _ = unstructured.NestedStringSlice(container, "args")
			if container["image"] != "registry.example.org/x/gardener-admission-controller:v1.2.3" {
				t.Errorf("the image is %s", container["image"])
			}
		}
		rig.Must(t, s.Admin.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")))
	}
	if !strings.Contains(monitoring, "GardenAdmissionGuardNotEnforcing") ||
		!strings.Contains(monitoring, "ServiceMonitor") ||
		strings.Contains(monitoring, `\"gardener-admission-controller`) {
		t.Errorf("the monitoring is not the guard's own: %s", monitoring)
	}
	return args, configuration
}

func TestTheGuardsLife(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.status(1, "NOT isolated", "A seed can read any Secret", "A seed can get any seed's certificate", "ALLOWED")
	s.setQuarantine(`""`)
	s.status(1, "In quarantine: aws-eu. The label has NO EFFECT")
	s.setQuarantine("null")

	args, configuration := s.install()
	user := rig.User{Username: gardener.ServiceAccountPrefix + "kube-system:" + account}
	s.AwaitRBAC(t, user, gardener.Shoots)
	_, kubeconfig := s.AddUser(t, user.Username)
	guard := rig.NewServer(t, "")
	listeners := guard.Config["server"]
	guard.Config = rig.Objects(t, rig.YAML(configuration))[0].Object
	guard.Config["server"], guard.Env = listeners, []string{"GARDEN_KUBECONFIG=" + kubeconfig}
	guard.Args = append(slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--config") }),
		"--url="+guard.URL, "--shutdown-delay=0s")
	guard.Start(t).WaitReady(t)
	rig.Eventually(t, "the guard stops a seed", s.isStopped)
	if owners := s.registration().OwnerReferences; len(owners) != 1 || owners[0].Name != namespace {
		t.Errorf("the registration's owners are %+v", owners)
	}

	other := s.registration()
	other.ObjectMeta = metav1.ObjectMeta{Name: "other"}
	for _, object := range []client.Object{other, rig.Object(gardener.Secrets, namespace, "other"),
		rig.Object(gardener.Secrets, "garden", endpoints.GuardName)} {
		if err := s.as(user).Create(t.Context(), object); !apierrors.IsForbidden(err) {
			t.Errorf("the guard's role creates %T %s: %v", object, object.GetName(), err)
		}
	}

	s.checkStatus(guard)
	s.checkRepairs()
	s.checkQuarantine()

	trusted := s.registration().Webhooks[0].ClientConfig.CABundle
	rig.Must(t, guard.Process.Kill())
	guard.Wait(t)
	rig.Eventually(t, "heartbeats go on", func() bool { return s.heartbeat() == nil })
	rig.Must(t, s.patch(client.NewDryRunClient(s.Admin), seed(), namesForeign))
	s.status(1, "A webhook cannot be called")
	guard.Start(t).WaitReady(t)
	rig.Eventually(t, "a new replica stops a seed", s.isStopped)
	if !slices.Equal(trusted, s.registration().Webhooks[0].ClientConfig.CABundle) {
		t.Error("a new replica has another CA")
	}
}

func (s *scene) checkStatus(guard *rig.Server) {
	const findings = "gardener_admission_controller_hardening_findings_total"
	before, _ := guard.Metric(s.t, findings)
	s.status(0, "The seeds are isolated", "Only the swap stops that")
	if after, _ := guard.Metric(s.t, findings); after != before {
		s.t.Errorf("the probes raise %v findings", after-before)
	}
	var report status.Report
	output := run(s.t, rig.Binary(s.t), "status", "--kubeconfig", s.kubeconfig, "-o=json")
	rig.Must(s.t, json.Unmarshal([]byte(output), &report))
	if report.Isolated != "yes" || len(report.Probes) < 6 || len(report.ToReview) == 0 || report.Guard == nil {
		s.t.Errorf("got %+v", report)
	}

	s.Put(s.t, rig.YAML(`
apiVersion: core.gardener.cloud/v1beta1
kind: BackupBucket
metadata: {name: planted}
spec: {seedName: gcp-us, credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden-shop, name: aws-credentials}}
---
apiVersion: core.gardener.cloud/v1beta1
kind: BackupEntry
metadata: {namespace: garden-shop, name: planted}
spec: {seedName: aws-eu, bucketName: planted}`))
	s.status(1, "annotate secrets aws-credentials -n garden-shop garden-admission/allowed-seeds=gcp-us",
		"annotate backupbuckets.core.gardener.cloud planted garden-admission/allowed-seeds=aws-eu")
	s.Delete(s.t, gardener.BackupEntries, "garden-shop", "planted")
	rig.Must(s.t, s.patch(s.Admin, rig.Object(gardener.Secrets, "garden-shop", "aws-credentials"),
		`{"metadata":{"annotations":{"garden-admission/allowed-seeds":"gcp-us"}}}`))
	s.status(0, "Secret garden-shop/aws-credentials  gcp-us")

	for text, said := range map[string]string{
		"hardening: {rules: {extension-leases: audit}}":                        "only audit: extension-leases",
		"hardening: {exceptions: [{rule: own-objects, user: '*:seed:gcp-*'}]}": "covers a gardenlet",
		"hardning: {}": "hardning",
	} {
		s.settings(text)
		s.status(1, said)
	}
	s.settings("hardening: {exceptions: [{rule: own-objects, user: '*:extension-none'}]}")
	s.status(0, "matches nobody")

	admin := s.kubeconfig
	s.kubeconfig = s.Kubeconfig // which may not impersonate
	s.status(2, "Cannot tell", "impersonate")
	s.kubeconfig = admin
}

func (s *scene) checkRepairs() {
	for what, harm := range map[string]func(*registrationv1.ValidatingWebhookConfiguration){
		"no webhook": func(r *registrationv1.ValidatingWebhookConfiguration) { r.Webhooks = nil },
		"no CA":      func(r *registrationv1.ValidatingWebhookConfiguration) { r.Webhooks[0].ClientConfig.CABundle = nil },
		"no owner":   func(r *registrationv1.ValidatingWebhookConfiguration) { r.OwnerReferences = nil },
		"deleted":    nil,
	} {
		whole, harmed := s.registration(), s.registration()
		if harm == nil {
			rig.Must(s.t, s.Admin.Delete(s.t.Context(), harmed))
		} else {
			harm(harmed)
			rig.Must(s.t, s.Admin.Update(s.t.Context(), harmed))
		}
		rig.Eventually(s.t, "the registration is repaired after: "+what, func() bool {
			now := s.registration()
			return fmt.Sprint(&registrationv1.ValidatingWebhookConfiguration{Webhooks: now.Webhooks}) ==
				fmt.Sprint(&registrationv1.ValidatingWebhookConfiguration{Webhooks: whole.Webhooks}) &&
				len(now.OwnerReferences) == 1 && s.isStopped()
		})
	}
}

func (s *scene) setQuarantine(value string) {
	rig.Must(s.t, s.patch(s.Admin, rig.Object(gardener.Namespaces, "", "seed-aws-eu"),
		`{"metadata":{"labels":{"garden-admission/quarantine":`+value+`}}}`))
}

func (s *scene) checkQuarantine() {
	s.setQuarantine(`""`)
	rig.Eventually(s.t, "a heartbeat is refused",
		func() bool { return strings.Contains(fmt.Sprint(s.heartbeat()), "quarantine") })
	s.status(0, "In quarantine: aws-eu.", "their reads go on")
	s.setQuarantine("null")
	rig.Eventually(s.t, "the entry is gone",
		func() bool { return len(s.registration().Webhooks) == 1 && s.heartbeat() == nil })
}

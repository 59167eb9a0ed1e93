// Package garden_test has a real kube-apiserver call the real binary.
package garden_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/internal/cli/manifests"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const shop = "garden-shop"

func TestKubeAPIServerObeys(t *testing.T) {
	server := rig.NewServer(t, "")
	garden := rig.StartGarden(t, rig.AuthorizerChain(t, server.URL, server.CertDir, 10*time.Second))
	garden.Put(t, sample.Garden())
	garden.AwaitCaches(t)
	server.Section("gardenClientConnection")["kubeconfig"] = garden.Kubeconfig
	server.Section("server", "resourceAdmissionConfiguration")["limits"] = []any{
		map[string]any{"apiGroups": []string{""}, "apiVersions": []string{"*"}, "resources": []string{"configmaps"},
			"size": "1Ki"},
		map[string]any{"apiGroups": []string{gardener.CoreGroup}, "apiVersions": []string{"*"},
			"resources": []string{"projects"}, "count": 3},
	}
	server.Start(t).WaitReady(t)

	cfg := &config.Config{}
	cfg.Server.ResourceAdmission.Limits = []config.Limit{{APIGroups: []string{"*", ""}, APIVersions: []string{"*"},
		Resources: []string{"configmaps", "projects"}}}
	validating, mutating := manifests.Webhooks(cfg,
		manifests.Server{URL: server.URL, CABundle: server.Certificate.Certificate}, manifests.Registration{})
	rig.Must(t, garden.Admin.Create(t.Context(), mutating))
	rig.Must(t, garden.Admin.Create(t.Context(), validating))

	ctx, admin := t.Context(), client.NewDryRunClient(garden.Admin)
	rig.Eventually(t, "a project's namespace cannot be deleted", func() bool {
		return apierrors.IsForbidden(admin.Delete(ctx, rig.Object(gardener.Namespaces, "", shop)))
	})
	rig.Eventually(t, "bound credentials get their provider's label", func() bool {
		secret := rig.Object(gardener.Secrets, shop, "aws-credentials")
		return admin.Update(ctx, secret) == nil && secret.GetLabels()["provider.shoot.gardener.cloud/aws"] == "true"
	})

	as := func(user rig.User) client.Client {
		connection, _ := garden.AddUser(t, user.Username, user.Groups...)
		c, err := client.New(connection, client.Options{DryRun: new(true), Mapper: garden.Admin.RESTMapper()})
		rig.Must(t, err)
		return c
	}
	eu, us := as(rig.Gardenlet("aws-eu")), as(rig.Gardenlet("gcp-us"))
	edge := as(rig.User{Username: "gardener.cloud:system:shoot:garden-shop:edge",
		Groups: []string{"gardener.cloud:system:shoots"}})
	object := func(resource *gardener.Resource, namespace, name, fields string) *unstructured.Unstructured {
		return rig.Objects(t, rig.YAML(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %s}\n%s",
			resource.APIVersion(), resource.Kind, namespace, name, fields)))[0]
	}
	read := func(c client.Client, name string) error {
		return c.Get(ctx, client.ObjectKey{Namespace: shop, Name: name}, &corev1.Secret{})
	}
	listShoots := func(c client.Client, options ...client.ListOption) error {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(rig.Object(gardener.Shoots, "", "").GroupVersionKind())
		return c.List(ctx, list, options...)
	}
	audited := func(configMap string) string {
		return "spec: {kubernetes: {kubeAPIServer: {auditConfig: {auditPolicy: {configMapRef: {name: " + configMap + "}}}}}}"
	}
	rig.Must(t, garden.Admin.Update(ctx, object(gardener.Secrets, shop, "policy-engine",
		"stringData: {kubeconfig: '{}'}")))
	for _, c := range []struct {
		what string
		err  error
		want int32
	}{
		{"delete a namespace whose project is gone", admin.Delete(ctx, rig.Object(gardener.Namespaces, "", "garden-retired")),
			0},
		{"a kubeconfig with a token", admin.Create(ctx,
			object(gardener.Secrets, shop, "k", "stringData: {kubeconfig: 'users: [{user: {token: x}}]'}")), 0},
		{"a kubeconfig with a file", admin.Create(ctx,
			object(gardener.Secrets, shop, "k", "stringData: {kubeconfig: 'users: [{user: {tokenFile: x}}]'}")), 422},
		{"a small ConfigMap", admin.Create(ctx, object(gardener.ConfigMaps, shop, "c", "data: {a: b}")), 0},
		{"a large ConfigMap",
			admin.Create(ctx, object(gardener.ConfigMaps, shop, "c", "data: {a: "+strings.Repeat("b", 1024)+"}")), 403},
		{"a fourth Project", admin.Create(ctx, object(gardener.Projects, "", "fourth", "")), 403},
		{"a valid audit policy", admin.Create(ctx, object(gardener.Shoots, shop, "new", audited("audit-policy"))), 0},
		{"an invalid audit policy", admin.Create(ctx, object(gardener.Shoots, shop, "new", audited("drafts"))), 422},
		{"empty a kubeconfig in use", admin.Update(ctx, object(gardener.Secrets, shop, "policy-engine", "")), 403},
		{"a seed reads its Shoot's credentials", read(eu, "aws-credentials"), 0},
		{"another seed does", read(us, "aws-credentials"), 403},
		{"a self-hosted shoot reads its credentials", read(edge, "edge-credentials"), 0},
		{"it reads a sibling's", read(edge, "aws-credentials"), 403},
		{"a seed lists its Shoots", listShoots(eu, client.MatchingLabels{"name.seed.gardener.cloud/aws-eu": "true"}), 0},
		{"a seed lists all Shoots", listShoots(eu), 403},
		{"a seed creates its Shoot's Secret", eu.Create(ctx, object(gardener.Secrets, shop, "checkout.monitoring", "")), 0},
		{"another seed does", us.Create(ctx, object(gardener.Secrets, shop, "checkout.monitoring", "")), 403},
		{"a seed creates a Secret that exists", us.Create(ctx, object(gardener.Secrets, shop, "unused", "")), 403},
		{"a self-hosted shoot creates a sibling's Secret",
			edge.Create(ctx, object(gardener.Secrets, shop, "checkout.monitoring", "")), 403},
	} {
		var got int32
		if status, isStatus := c.err.(apierrors.APIStatus); isStatus {
			got = status.Status().Code
		}
		if got != c.want || (c.err == nil) != (c.want == 0) {
			t.Errorf("%s: got %v, want the code %d", c.what, c.err, c.want)
		}
	}

	garden.Delete(t, gardener.CredentialsBindings, shop, "aws")
	rig.Eventually(t, "the seed loses the credentials with their binding", func() bool {
		return apierrors.IsForbidden(read(eu, "aws-credentials"))
	})
}

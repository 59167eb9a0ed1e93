package release_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/rig"
)

// cluster is a control plane with a release in its namespace garden. Webhooks are registered only with a loopback URL.
type cluster struct {
	*rig.Garden
	kubeconfig string
}

func startCluster(t *testing.T) cluster {
	garden := rig.StartGarden(t)
	_, kubeconfig := garden.AddUser(t, "operator", "system:masters")
	return cluster{garden, kubeconfig}
}

func (c cluster) helm(t *testing.T, args ...string) string {
	t.Helper()
	cache := "KUBECACHEDIR=" + path.Dir(c.kubeconfig) // or helm would write to ~/.kube
	return run(t, "env", append([]string{cache, helm(t), "--namespace=garden", "--kubeconfig", c.kubeconfig}, args...)...)
}

func (c cluster) secret(t *testing.T, secretName string) map[string][]byte {
	t.Helper()
	var secret corev1.Secret
	rig.Must(t, c.Admin.Get(t.Context(), client.ObjectKey{Namespace: "garden", Name: secretName}, &secret))
	return secret.Data
}

func (c cluster) podTemplate(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	var deployment appsv1.Deployment
	rig.Must(t, c.Admin.Get(t.Context(), client.ObjectKey{Namespace: "garden", Name: name}, &deployment))
	return deployment.Spec.Template
}

// grantAccess stores a token of the garden's ServiceAccount as the Secret that runtime.kubeconfigSecret names.
func (c cluster) grantAccess(t *testing.T, garden cluster) {
	kubeconfig, token := gardenAccess(t, garden.Garden, "garden", "token")
	rig.Must(t, c.Admin.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "garden", Name: name + "-access"},
		Data:       map[string][]byte{"kubeconfig": kubeconfig, "token": token},
	}))
}

// runPod runs the installed Deployment's container with its volumes.
func (c cluster) runPod(t *testing.T, port int) (stop func() string) {
	spec := c.podTemplate(t).Spec
	p := pod{root: t.TempDir(), command: append([]string{rig.Binary(t)}, spec.Containers[0].Args...), webhookPort: port,
		files: map[string][]byte{}}
	for _, mount := range spec.Containers[0].VolumeMounts {
		volume := spec.Volumes[slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.ConfigMap != nil {
			var configMap corev1.ConfigMap
			rig.Must(t, c.Admin.Get(t.Context(), client.ObjectKey{Namespace: "garden", Name: volume.ConfigMap.Name}, &configMap))
			for key, text := range configMap.Data {
				p.files[path.Join(mount.MountPath, key)] = []byte(text)
			}
			continue
		}
		for key, content := range c.secret(t, volume.Secret.SecretName) {
			if items := volume.Secret.Items; items == nil || slices.Contains(items, corev1.KeyToPath{Key: key, Path: key}) {
				p.files[path.Join(mount.MountPath, key)] = content
			}
		}
	}
	_, stop = p.start(t)
	return stop
}

func (c cluster) uninstall(t *testing.T) {
	t.Helper()
	installed := parse(t, c.helm(t, "get", "manifest", "admission"))
	c.helm(t, "uninstall", "admission")
	for key, o := range installed {
		if err := c.Admin.Get(t.Context(), client.ObjectKeyFromObject(o), o); !apierrors.IsNotFound(err) {
			t.Errorf("%s is left: %v", key, err)
		}
	}
}

// Status codes of a write.
const (
	stored     = 0
	serverDown = 500
)

func code(err error) int32 {
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return status.Status().Code
	} else if err != nil {
		return -1
	}
	return stored
}

// awaitTenant waits until a tenant's unsafe kubeconfig gets the code, because webhooks take effect with a delay.
func (c cluster) awaitTenant(t *testing.T, want int32) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint("an unsafe kubeconfig gets ", want), func() bool {
		secret := object(
			t, "{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: k}, stringData: {kubeconfig: 'users: [{user: "+
				"{tokenFile: x}}]'}}", shop)
		return code(c.Admin.Create(t.Context(), secret, client.DryRunAll)) == want
	})
}

// awaitDeadWebhooks waits for both configurations, which take effect one by one. Mutating webhooks are called first.
func (c cluster) awaitDeadWebhooks(t *testing.T) {
	t.Helper()
	for webhook, probe := range map[string]*gardener.Resource{"sync-provider-secret-labels": gardener.Secrets,
		"validate-resource-size": gardener.ConfigMaps} {
		rig.Eventually(t, webhook+" is called in vain", func() bool {
			err := c.Admin.Create(t.Context(), rig.Object(probe, shop, "probe"), client.DryRunAll)
			return code(err) == serverDown && strings.Contains(err.Error(), webhook)
		})
	}
}

// checkWrites tries what the match conditions must let pass, and what they must not.
func (c cluster) checkWrites(t *testing.T, up bool) {
	// With system:masters the clients pass authorization, so that admission alone decides.
	as := func(user string, groups ...string) client.Client {
		return dryRunAs(t, c.Garden, rig.User{Username: user, Groups: append(groups, "system:masters")})
	}
	operator, template := as("operator"), c.podTemplate(t)
	template.Namespace, template.GenerateName = "garden", name+"-"
	foreign := func() client.Object { return rig.Object(gardener.Secrets, "default", name) }
	for _, write := range []struct {
		what         string
		by           client.Client
		object       client.Object
		down, whenUp int32
	}{
		{"the server's pod", operator, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, stored, stored},
		{"a controller's lease", operator, rig.Object(gardener.Leases, "kube-system", "leader"), stored, stored},
		{"gardener-apiserver's check of a token", operator,
			&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: "none"}}, stored, stored},
		{"its check of a permission", operator, rig.AccessReview(rig.User{Username: name}, "list", gardener.Shoots, "", ""),
			stored, stored},
		{"another Secret beside the server", operator, rig.Object(gardener.Secrets, "garden", "other"), serverDown, stored},
		{"a Shoot of the server's name", operator, rig.Object(gardener.Shoots, "garden", name), serverDown, stored},
		{"a Project of the server's name", operator, rig.Object(gardener.Projects, "", name), serverDown, stored},
		{"a tenant's Secret of the server's name", operator, rig.Object(gardener.Secrets, shop, name), serverDown, stored},
		{"a gardenlet's Secret of the server's name", as(gardener.SeedUserPrefix+"aws-eu", gardener.SeedsGroup),
			rig.Object(gardener.Secrets, "garden", name), serverDown, 403},
		{"a seed extension's Secret", as("system:serviceaccount:seed-aws-eu:extension-x", "system:serviceaccounts",
			"system:serviceaccounts:seed-aws-eu"), foreign(), serverDown, 403},
		{"a shoot gardenlet's Secret", as(gardener.ShootUserPrefix+shop+":edge", gardener.ShootsGroup), foreign(), serverDown,
			403},
		{"a shoot extension's Secret", as("system:serviceaccount:"+shop+":extension-shoot--edge--x", "system:serviceaccounts",
			"system:serviceaccounts:"+shop), foreign(), serverDown, 403},
	} {
		want := write.down
		if up {
			want = write.whenUp
		}
		if err := write.by.Create(t.Context(), write.object); code(err) != want ||
			err != nil && !strings.Contains(err.Error(), "webhook") {
			t.Errorf("%s, with up=%v: got %v, want the code %d", write.what, up, err, want)
		}
	}
}

func TestChartInARealCluster(t *testing.T) {
	garden := startCluster(t)
	garden.Put(t, sample.Garden())
	// The worst case: the server's namespace is a project's, and a limit covers everything.
	garden.Put(t,
		rig.YAML("{apiVersion: v1, kind: Namespace, metadata: {name: garden, labels: {gardener.cloud/role: project, "+
			"pod-security.kubernetes.io/enforce: restricted}}}"))
	garden.AwaitCaches(t)
	port := rig.FreePort(t)
	common := fmt.Sprintf(
		"%swebhooks: {url: 'https://127.0.0.1:%d'}\nruntime: {kubeconfigSecret: %s-access}\nnetworkPolicy: {enabled: true}",
		limits, port, name)
	apply := []string{"upgrade", "--install", "admission", chart, "--values", writeTemporary(t, common)}

	t.Run("the defaults are valid", func(t *testing.T) {
		for key, o := range parse(t, run(t, helm(t), "template", chart, "--namespace=garden")) {
			if err := garden.Admin.Create(t.Context(), o, client.DryRunAll,
				client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
				t.Errorf("%s: %v", key, err)
			}
		}
	})

	t.Run("one cluster", func(t *testing.T) {
		garden.helm(t, apply...)
		garden.awaitDeadWebhooks(t)
		garden.checkWrites(t, false)
		first, firstPod := garden.secret(t, name+"-tls"), garden.podTemplate(t).Annotations

		garden.helm(t, append(apply, "--set=config.logLevel=debug,image.tag=v2.0.0",
			"--set=garden.extraSubjects[0].kind=User,garden.extraSubjects[0].name=other")...)
		if !maps.EqualFunc(first, garden.secret(t, name+"-tls"), bytes.Equal) ||
			maps.Equal(firstPod, garden.podTemplate(t).Annotations) {
			t.Error("a new configuration must keep the certificate and roll the pods")
		}
		garden.helm(t, "rollback", "admission")
		if !maps.Equal(firstPod, garden.podTemplate(t).Annotations) {
			t.Error("the rollback does not restore the pods")
		}
		garden.helm(t, "upgrade", "admission", chart, "--reuse-values", "--set=certificates.extraHosts={admission.example}")
		if now := garden.secret(t, name+"-tls"); !bytes.Equal(now["ca.crt"], first["ca.crt"]) ||
			bytes.Equal(now["tls.crt"], first["tls.crt"]) {
			t.Error("a new host must get a new certificate from the same CA")
		}

		garden.grantAccess(t, garden)
		garden.AwaitRBAC(t, rig.User{Username: gardener.ServiceAccountPrefix + "garden:" + name}, gardener.Shoots)
		stop := garden.runPod(t, port)
		garden.awaitTenant(t, 422)
		garden.checkWrites(t, true)
		if log := stop(); strings.Contains(log, "is forbidden") {
			t.Error("the chart's role lacks something")
		}

		for _, kind := range []string{"Validating", "Mutating"} { // the documented way out
			rig.Must(t, garden.Admin.Delete(t.Context(), object(t,
				"{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: %s}}", kind, name)))
		}
		garden.awaitTenant(t, stored)
		garden.helm(t, apply...)
		garden.awaitDeadWebhooks(t)
		garden.uninstall(t)
		garden.awaitTenant(t, stored)
	})

	t.Run("an upgrade from the released chart", func(t *testing.T) {
		for _, values := range [][]string{apply[4:], {"--reuse-values"}} {
			garden.helm(t, append([]string{"install", "admission", "test/release/testdata/released-chart.tgz"}, apply[4:]...)...)
			released := garden.secret(t, name+"-tls")
			garden.awaitDeadWebhooks(t)
			garden.helm(t, append([]string{"upgrade", "admission", chart}, values...)...)
			if len(released["ca.key"]) == 0 || !maps.EqualFunc(released, garden.secret(t, name+"-tls"), bytes.Equal) {
				t.Errorf("an upgrade with %s changes the certificate", values[0])
			}
			garden.uninstall(t)
			garden.awaitTenant(t, stored)
		}
	})

	t.Run("an existing Secret", func(t *testing.T) {
		pair := someCA(t)
		rig.Must(t, garden.Admin.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: "garden", Name: "mine"},
			Data:       map[string][]byte{"tls.crt": pair.Certificate, "tls.key": pair.Key, "ca.crt": pair.Certificate},
		}))
		garden.helm(t, append(apply, "--set=certificates.source=secret,certificates.secretName=mine")...)
		garden.awaitDeadWebhooks(t)
		garden.Delete(t, gardener.Secrets, "garden", name+"-access")
		garden.grantAccess(t, garden)
		garden.runPod(t, port)
		garden.awaitTenant(t, 422)
		garden.uninstall(t)
		if !bytes.Equal(garden.secret(t, "mine")["tls.key"], pair.Key) {
			t.Error("the Secret has changed")
		}
		garden.awaitTenant(t, stored)
	})

	t.Run("two clusters", func(t *testing.T) {
		runtime := startCluster(t)
		runtime.helm(t, append(apply, "--create-namespace", "--set=garden.enabled=false")...)
		garden.helm(t, append(apply, "--set=runtime.enabled=false", "--set-file=certificates.caBundle="+writeTemporary(t,
			runtime.secret(t, name+"-tls")["ca.crt"]))...)
		runtime.grantAccess(t, garden)
		runtime.runPod(t, port)
		garden.awaitTenant(t, 422)
		garden.uninstall(t)
		runtime.uninstall(t)
	})
}

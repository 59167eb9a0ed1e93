package faults_test

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

// deletesUnreferenced is what an empty graph would allow.
var deletesUnreferenced = question{"$away", "delete", gardener.Secrets, "$ns", "cloud"}

func (s *scene) awaitCause(parts ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "/readyz names the cause "+strings.Join(parts, ", "), func() bool {
		code, body := s.Get(s.ProbesURL + "/readyz?verbose")
		if code == http.StatusOK {
			s.t.Fatal("the server is ready")
		}
		return code == http.StatusInternalServerError && hasAll(body, parts...)
	})
}

func (s *scene) allowsNothing() {
	s.t.Helper()
	s.is(false, deletesUnreferenced)
	s.is(false, readsCloud("$home"))
	s.is(false, question{"$home", "create", gardener.CoreEvents, "$ns", ""})
	selfHosted := rig.User{Username: "gardener.cloud:system:shoot:" + s.ns + ":web",
		Groups: []string{"gardener.cloud:system:shoots"}}
	if s.Authorize(s.t, rig.ShootAuthorizer, rig.AccessReview(selfHosted, "get", gardener.Shoots, s.ns, "web")).Allowed {
		s.t.Error("the shoot authorizer allows before it is ready")
	}
	if !s.passes("/healthz") || s.passes("/readyz") {
		s.t.Error("the server must be alive and not ready")
	}
}

func TestNothingIsAllowedUntilTheLastKindHasArrived(t *testing.T) {
	s := newScene(t)
	lift := s.proxy.inject(about(gardener.CredentialsBindings), hang)
	s.runUnready()
	s.awaitCause("failed: credentialsbindings.security.gardener.cloud: still loading\n")
	s.allowsNothing()
	s.answers(http.StatusOK, kubeconfigSecrets, s.creation(safeSecret))
	s.answers(http.StatusInternalServerError, "/webhooks/sync-provider-secret-labels",
		s.creation(manifest(gardener.Secrets, "$ns", "cloud", "")))

	lift()
	s.WaitReady(t)
	s.is(true, readsCloud("$home"))
	s.is(false, deletesUnreferenced)
}

func TestAFailedListIsNamedAndRetried(t *testing.T) {
	for name, c := range map[string]struct {
		resource *gardener.Resource
		fault    fault
		cause    string
	}{
		"503": {gardener.Shoots, unavailable, "gardener-apiserver is down"},
		"404": {gardener.Shoots, notServed, "could not find the requested resource"},
		"a list that is cut off": {gardener.Shoots, answer(200, `{"metadata":{"resourceVersion":"1"},"items":[`),
			"reading the list"},
		"an answer but no list":   {gardener.Shoots, answer(200, `{}`), "the answer is no list"},
		"403 of an optional kind": {gardener.Bastions, refuse(403, "not for this role"), "not for this role"},
		"429 with Retry-After": {gardener.Seeds, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			w.Header().Set("Retry-After", "1")
			refuse(429, "come back later")(w, r, forward)
		}, "come back later"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			lift := s.proxy.inject(about(c.resource), c.fault)
			s.runUnready()
			s.awaitCause(c.resource.String(), c.cause)
			s.proxy.awaitMore(t, 1, about(c.resource))
			s.allowsNothing()
			if c.resource == gardener.Shoots {
				emptied := rig.AdmissionReview(tenant, s.object(manifest(gardener.Secrets, "$ns", "access", "")),
					s.object(safeSecret))
				s.answers(http.StatusInternalServerError, "/webhooks/validate-shoot-kubeconfig-secret-ref", emptied)
			}
			s.awaitLog(`"level":"error"`, c.resource.Kind, c.cause)

			lift()
			s.WaitReady(t)
			s.is(true, readsCloud("$home"))
		})
	}
}

func TestAnUnreachableAPIServerIsWaitedFor(t *testing.T) {
	s := newScene(t)
	s.proxy.Close()
	s.runUnready()
	s.awaitCause("connection refused")
	s.allowsNothing()
	s.awaitLog("connection refused")
}

// In a garden that is being set up, kube-apiserver answers before gardener-apiserver is registered with it.
func TestA404OfAllGardenersKindsMakesNoneMissing(t *testing.T) {
	s := newScene(t)
	lift := s.proxy.inject(func(r *http.Request) bool { return strings.Contains(r.URL.Path, ".gardener.cloud/") },
		notServed)
	s.runUnready()
	s.proxy.awaitMore(t, 2, about(gardener.CredentialsBindings))
	lift()
	s.WaitReady(t)
	s.is(true, readsCloud("$home"))
	if s.logged("does not serve") > 0 {
		t.Error("a kind counted as missing")
	}
}

func TestOnlyTheNewerKindsMayBeMissing(t *testing.T) {
	s := newScene(t)
	newer := []*gardener.Resource{gardener.Bastions, gardener.ControllerDeployments, gardener.CredentialsBindings,
		gardener.Gardenlets, gardener.ManagedSeeds}
	lift := s.proxy.inject(lists, notServed)
	for _, resource := range newer {
		s.proxy.inject(about(resource), notServed)
	}
	s.runUnready()
	for _, name := range strings.Fields("backupbuckets backupentries certificatesigningrequests controllerinstallations " +
		"namespaces projects secretbindings seeds serviceaccounts shoots") {
		rig.Eventually(t, name+" is a failure", func() bool {
			_, body := s.Get(s.ProbesURL + "/readyz")
			_, cause, _ := strings.Cut(body, " "+name)
			cause, _, _ = strings.Cut(cause, ";")
			return strings.Contains(cause, "could not find")
		})
	}
	lift()
	s.WaitReady(t)
	for _, resource := range newer {
		s.awaitLog("does not serve", `"kind":"`+resource.Kind+`"`)
	}
	if want := 10 + len(newer); len(state.Kinds) != want {
		t.Errorf("%d kinds are watched, and %d are tested", len(state.Kinds), want)
	}
}

func TestAMissingKindIsPickedUp(t *testing.T) {
	t.Parallel()
	garden := rig.StartGarden(t)
	rig.Must(t, garden.Admin.Delete(t.Context(), rig.CRD(gardener.Bastions)))
	bastions := dynamic.NewForConfigOrDie(garden.Env.Config).Resource(schema.GroupVersionResource{
		Group: gardener.Bastions.Group, Version: gardener.Bastions.Version, Resource: gardener.Bastions.Plural,
	})
	rig.Eventually(t, "Bastions are gone", func() bool {
		_, err := bastions.List(t.Context(), metav1.ListOptions{})
		return apierrors.IsNotFound(err)
	})
	s := sceneIn(t, garden)
	s.Section("hardening", "rules")["related-deletes"] = "audit"
	s.put(manifest(gardener.Secrets, "$ns", "unreferenced", ""))
	s.run().is(true, readsCloud("$home"))
	s.awaitLog("does not serve", "Bastion")
	s.becomesStale(false, gardener.Bastions)

	// While a kind is missing, only what related-deletes allows is allowed, even in audit mode.
	existing := question{"$away", "delete", gardener.Secrets, "$ns", "unreferenced"}
	s.is(false, existing)
	s.is(true, question{"$away", "delete", gardener.Secrets, "$ns", "no-such-secret"})

	_, err := envtest.InstallCRDs(garden.Env.Config, envtest.CRDInstallOptions{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{rig.CRD(gardener.Bastions)}, MaxTime: 2 * time.Minute,
	})
	rig.Must(t, err)
	s.put(manifest(gardener.Bastions, "$ns", "ssh", "spec: {seedName: $home, shootRef: {name: web}}"))
	s.arrives(question{"$home", "patch", gardener.Bastions, "$ns", "ssh"})
	s.becomes(true, existing)
}

func TestA404NeverEmptiesALoadedKind(t *testing.T) {
	s := newScene(t).run()
	s.proxy.inject(about(gardener.CredentialsBindings), notServed)
	s.proxy.awaitMore(t, 2, both(lists, about(gardener.CredentialsBindings)))
	s.is(true, readsCloud("$home"))
	s.is(false, deletesUnreferenced)
	if s.staleness(gardener.CredentialsBindings) == 0 || !s.passes("/readyz") {
		t.Error("the kind must be stale, and the server ready")
	}
}

func TestMistakesStopTheStartAndAreNamed(t *testing.T) {
	const canary = "canary-0815"
	ownUser := func(user string) func(*scene) {
		return func(s *scene) { writeFile(s.t, s.proxy.kubeconfig, kubeconfig(`server: "`+s.proxy.URL+`"`, user)) }
	}
	for name, c := range map[string]struct {
		mistake func(*scene)
		named   []string
	}{
		"invalid values": {func(s *scene) { s.limitSize("-1"); s.Config["logLevel"] = "loud" },
			[]string{"limits[0].size", "logLevel"}},
		"an unknown rule": {func(s *scene) { s.Section("hardening", "rules")["no-such-rule"] = "audit" },
			[]string{"no-such-rule"}},
		"an unknown mode": {func(s *scene) { s.Args = []string{"--hardening=strict"} }, []string{"strict"}},
		"an unknown flag": {func(s *scene) { s.Args = []string{"--kubeconfig=x"} }, []string{"--kubeconfig"}},
		"an argument":     {func(s *scene) { s.Args = []string{"surplus"} }, []string{"surplus"}},
		"no --config":     {func(s *scene) { s.Args = []string{"--config="} }, []string{"--config is required"}},
		"an absent file": {func(s *scene) { s.Args = []string{"--config=" + s.CertDir + "/absent.yaml"} },
			[]string{"absent.yaml"}},
		"no certificate": {func(s *scene) { rig.Must(s.t, os.RemoveAll(s.CertDir)) }, []string{"tls.crt"}},
		"a bad port":     {func(s *scene) { s.Section("server", "metrics")["port"] = 70000 }, []string{"server.metrics"}},
		"a port in use": {func(s *scene) {
			s.Section("server", "webhooks")["port"] = s.proxy.Listener.Addr().(*net.TCPAddr).Port
		}, []string{"server.webhooks", "in use"}},
		"exec":            {ownUser("token: " + canary + ", exec: {command: login}"), []string{"has exec"}},
		"a file and as":   {ownUser("client-key: key.pem, as: admin"), []string{"client-key, as"}},
		"a broken user":   {ownUser("token: [" + canary + "]"), []string{"not a kubeconfig"}},
		"an absent token": {ownUser("tokenFile: absent-token"), []string{"absent-token"}},
		"a list of paths": {func(s *scene) {
			s.Env = []string{"KUBECONFIG=" + s.proxy.kubeconfig + ":" + s.proxy.kubeconfig}
		}, []string{"no such file"}},
		"only ~/.kube/config": {func(s *scene) {
			home := s.t.TempDir()
			rig.Must(s.t, os.CopyFS(filepath.Join(home, ".kube"), os.DirFS(filepath.Dir(s.proxy.kubeconfig))))
			rig.Must(s.t, os.Rename(filepath.Join(home, ".kube", "kubeconfig"), filepath.Join(home, ".kube", "config")))
			s.Env = []string{"HOME=" + home, "KUBERNETES_SERVICE_HOST="}
			delete(s.Config, "gardenClientConnection")
		}, []string{"KUBECONFIG", "no pod"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &scene{t: t, proxy: newProxy(t, sharedGarden(t).Controller)}
			s.Server = rig.NewServer(t, s.proxy.kubeconfig)
			c.mistake(s)
			s.Start(t)
			s.exitsWith(1)
			if log := s.Log(t); !hasAll(log, c.named...) || strings.Contains(log, canary) {
				t.Errorf("want %q, and no credential", c.named)
			}
		})
	}
}

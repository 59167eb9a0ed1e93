package faults_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func (s *scene) deletion(text string) *admissionv1.AdmissionReview {
	return rig.AdmissionReview(tenant, nil, s.object(text))
}

// doomedProject puts a project that is being deleted.
func (s *scene) doomedProject(name string) {
	s.put(projectNamespace(name), with(manifest(gardener.Projects, "", name, ""), "finalizers: [gardener.cloud/gardener]"))
	s.garden.Delete(s.t, gardener.Projects, "", s.expand(name))
}

func TestNamespaceDeletionTrustsTheCacheOnlyToRefuse(t *testing.T) {
	s := newScene(t)
	s.doomedProject("$id-doomed")
	s.put(projectNamespace("$id-orphan"))
	s.runWatching()
	deleting := func(code int32, project string) {
		t.Helper()
		s.answers(code, namespaceDeletion, s.deletion(projectNamespace(project)))
	}
	deleting(http.StatusForbidden, "$id")
	if reads := s.proxy.count(liveReads); reads != 0 {
		t.Errorf("a refusal took %d live reads", reads)
	}
	for _, project := range []string{"$id-doomed", "$id-orphan", "$id-fresh"} {
		deleting(http.StatusOK, project)
	}

	s.proxy.inject(func(r *http.Request) bool { return watches(r) || lists(r) }, hang)
	s.put(
		manifest(gardener.Shoots, "garden-$id-doomed", "late", ""), manifest(gardener.Projects, "", "$id-orphan", ""),
		projectNamespace("$id-fresh"), manifest(gardener.Projects, "", "$id-fresh", ""))
	for _, project := range []string{"$id-doomed", "$id-orphan", "$id-fresh"} {
		deleting(http.StatusForbidden, project)
	}
}

func TestNamespaceDeletionRefusesWhenAReadFails(t *testing.T) {
	s := newScene(t)
	s.doomedProject("$id-doomed")
	s.run()
	review := s.deletion(projectNamespace("$id-doomed"))
	for _, resource := range []*gardener.Resource{gardener.Namespaces, gardener.Projects, gardener.Shoots} {
		for name, f := range map[string]fault{
			"503": unavailable, "403": refuse(http.StatusForbidden, "no"), "the API's 404": notServed,
			"a proxy's 404": answer(http.StatusNotFound, "Not found"),
			"no JSON":       answer(http.StatusOK, "<html>"), "no object": answer(http.StatusOK, "{}"),
			"a broken connection": abort,
		} {
			lift := s.proxy.inject(both(liveReads, about(resource)), f)
			if response := s.Admit(t, namespaceDeletion, review); response.Allowed ||
				response.Result.Code != http.StatusInternalServerError {
				t.Errorf("%s for %s: got %+v", name, resource, response)
			}
			lift()
		}
	}
	s.answers(http.StatusOK, namespaceDeletion, review)
}

func TestALiveReadEndsAtTheCallersDeadline(t *testing.T) {
	s := newScene(t).run()
	deadlines := make(chan struct{}, 1)
	s.proxy.inject(liveReads, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		<-r.Context().Done()
		deadlines <- struct{}{}
	})
	response := s.answers(http.StatusInternalServerError, namespaceDeletion+"?timeout=3s",
		s.deletion(projectNamespace("absent")))
	if !strings.Contains(response.Result.Message, "deadline exceeded") {
		t.Errorf("the cause is not given: %q", response.Result.Message)
	}
	rig.Eventually(t, "the read is given up", func() bool { return len(deadlines) > 0 })

	// Were the caller's timeout ignored, this read would have seconds, and succeed.
	s.proxy.inject(liveReads, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		forward.ServeHTTP(w, r)
	})
	s.answers(http.StatusInternalServerError, namespaceDeletion+"?timeout=1ns", s.deletion(projectNamespace("absent")))
	s.answers(http.StatusOK, namespaceDeletion, s.deletion(projectNamespace("absent")))
}

func TestSecretsAndConfigMapsAreReadEachTimeAndNeverWatched(t *testing.T) {
	s := newScene(t).runWatching()
	audited := s.creation(shoot("audited", "$home",
		"kubernetes: {kubeAPIServer: {auditConfig: {auditPolicy: {configMapRef: {name: audit}}}}}"))
	for level, code := range map[string]int32{"Metadata": http.StatusOK, "Nonsense": http.StatusUnprocessableEntity} {
		s.put(manifest(gardener.ConfigMaps, "$ns", "audit",
			`data: {policy: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: `+level+`}]"}`))
		s.answers(code, "/webhooks/audit-policies", audited)
	}
	foreign := rig.AdmissionReview(rig.Gardenlet(s.away), s.object(manifest(gardener.Secrets, "$ns", "cloud", "")), nil)
	messages := map[string]bool{}
	for _, exists := range []bool{true, false} {
		if !exists {
			s.garden.Delete(t, gardener.Secrets, s.ns, "cloud")
		}
		messages[s.answers(http.StatusForbidden, seedRestriction, foreign).Result.Message] = true
	}
	if len(messages) != 1 {
		t.Errorf("the refusal tells whether the Secret exists: %v", messages)
	}

	for _, resource := range []*gardener.Resource{gardener.Secrets, gardener.ConfigMaps} {
		others := both(about(resource), func(r *http.Request) bool { return !settingsReads(r) })
		if n := s.proxy.count(both(watches, others)) + s.proxy.count(both(lists, others)); n > 0 {
			t.Errorf("%s were listed or watched %d times", resource, n)
		}
	}
	for _, read := range s.proxy.seen(about(gardener.Secrets)) {
		if accept := read.Header.Get("Accept"); !strings.Contains(accept, "as=PartialObjectMetadata") {
			t.Errorf("asking whether a Secret exists fetches its values: Accept is %q", accept)
		}
	}
}

func TestABurstOfCreatesMakesNoLiveRead(t *testing.T) {
	s := newScene(t)
	connection := s.Section("gardenClientConnection")
	connection["qps"], connection["burst"] = 0.001, 1
	s.run()
	var reviews [][]byte
	for _, text := range []string{
		manifest(gardener.Secrets, "$ns", "web.ssh-keypair", ""), manifest(gardener.ConfigMaps, "$ns", "web.ca-cluster", ""),
		manifest(gardener.InternalSecrets, "$ns", "web.ca-client", ""), manifest(gardener.ShootStates, "$ns", "web", ""),
		manifest(gardener.Leases, "gardener-system-seed-lease", "$home", ""),
		manifest(gardener.Bastions, "$ns", "ssh", "spec: {seedName: $home, shootRef: {name: web}}"),
	} {
		reviews = append(reviews, marshal(t, rig.AdmissionReview(rig.Gardenlet(s.home), s.object(text), nil)))
	}
	var burst errgroup.Group
	burst.SetLimit(32)
	for i := range 600 {
		burst.Go(func() error {
			v, err := post(s.Client, s.URL+seedRestriction, reviews[i%len(reviews)], declared)
			if err == nil && !v.allowed {
				err = fmt.Errorf("%s: %+v", reviews[i%len(reviews)], v)
			}
			return err
		})
	}
	rig.Must(t, burst.Wait())
	if reads := s.proxy.count(liveReads); reads != 0 {
		t.Errorf("the burst made %d live reads", reads)
	}

	// The limit does hold for what needs a read, which is refused rather than queued past its deadline.
	s.Admit(t, namespaceDeletion, s.deletion(projectNamespace("absent")))
	if response := s.answers(http.StatusInternalServerError, namespaceDeletion,
		s.deletion(projectNamespace("absent"))); !strings.Contains(response.Result.Message, "rate limiter") {
		t.Errorf("the cause is not given: %q", response.Result.Message)
	}
}

func TestAFailedProbeIsAnErrorAndIsNotRemembered(t *testing.T) {
	s := newScene(t)
	s.proxy.inject(versionRequests, answer(http.StatusOK, `{"gitVersion":"v1.32.0"}`))
	s.run()
	everyShoot := rig.AccessReview(rig.Gardenlet(s.home), "list", gardener.Shoots, "", "")
	for _, f := range []fault{unavailable, answer(http.StatusOK, "{}")} {
		lift := s.proxy.inject(selectorProbes, f)
		if status := s.Authorize(t, rig.SeedAuthorizer, everyShoot); status.Allowed || status.EvaluationError == "" {
			t.Errorf("got %+v", status)
		}
		lift()
	}
	if status := s.Authorize(t, rig.SeedAuthorizer, everyShoot); status.Allowed || status.EvaluationError != "" {
		t.Errorf("got %+v", status)
	}
}

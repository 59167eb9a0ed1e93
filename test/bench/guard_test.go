package bench_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/internal/cli/manifests"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const writesPerRound = 500

// routineWrite is a merge patch of the first seed's gardenlet, in which %d stands for a new number.
type routineWrite struct {
	what, subresource string
	object            client.Object
	patch             string
}

var routineWrites = []routineWrite{
	{"Shoot status", "status", rig.Object(gardener.Shoots, bigProject, "c0"),
		`{"status":{"lastOperation":{"description":"step %d"}}}`},
	{"Lease", "", rig.Object(gardener.Leases, gardener.SeedLeaseNamespace, seedName(0)),
		`{"spec":{"holderIdentity":"%d"}}`},
	{"Secret", "", rig.Object(gardener.Secrets, bigProject, "c0.monitoring"), `{"stringData":{"password":"%d"}}`},
}

// measureGuard compares a gardenlet's writes with the guard to those without it, shown as the floor.
// The peer, or else our server, has gardener-operator's registrations in both cases.
func (m *measurement) measureGuard(controller *rig.Server) {
	b, ctx, admin := m.b, m.b.Context(), m.garden.Admin
	m.garden.Put(b, rig.YAML("{apiVersion: v1, kind: Namespace, metadata: {name: "+gardener.SeedLeaseNamespace+"}}"))
	rig.Must(b, m.store(newObject(gardener.CloudProfiles, "", m.cloud(0), "", `"spec":{"type":"local"}`)))
	for _, w := range routineWrites[1:] {
		rig.Must(b, admin.Create(ctx, w.object))
	}
	controller.Section("gardenClientConnection")["kubeconfig"] = m.garden.Kubeconfig
	if controller.Program = m.Peer; m.Peer == "" {
		controller.Program = m.Binary
	}
	controller.Start(b).WaitReady(b)
	validating, mutating := manifests.Webhooks(&config.Config{},
		manifests.Server{URL: controller.URL, CABundle: controller.Certificate.Certificate},
		manifests.Registration{Entries: manifests.GardenersEntries})
	rig.Must(b, admin.Create(ctx, validating))
	rig.Must(b, admin.Create(ctx, mutating))
	user := rig.Gardenlet(seedName(0))
	connection, _ := m.garden.AddUser(b, user.Username, user.Groups...)
	gardenlet, err := client.New(connection, client.Options{Mapper: admin.RESTMapper()})
	rig.Must(b, err)
	_, kubeconfig := m.garden.AddUser(b, "guard", "system:masters")
	awaitGuard := func(isOn bool) {
		var last error
		defer func() {
			if b.Failed() {
				b.Log("the last answer:", last)
			}
		}()
		rig.Eventually(b, fmt.Sprint("the guard is on: ", isOn), func() bool { // in both API servers
			for _, w := range []routineWrite{routineWrites[0], routineWrites[2]} {
				last = w.send(ctx, gardenlet, `{"metadata":{"annotations":{"`+gardener.GrantAnnotation+`":"*"}}}`,
					client.DryRunAll)
				if !isOn && last != nil || isOn && !strings.Contains(fmt.Sprint(last), "client-writes") {
					return false
				}
			}
			return true
		})
	}
	m.inRounds("the guard", func() {
		awaitGuard(false)
		m.measureWrites(gardenlet, floor)
		guard := rig.NewServer(b, kubeconfig)
		guard.Program, guard.Args = m.Binary, []string{"guard", "--url=" + guard.URL, "--namespace=garden"}
		process := family(b, guard.Start(b).WaitReady(b).Process.Pid)
		process.idleCPUSeconds(b)
		ready, _ := process.residentMiB(b)
		awaitGuard(true)
		const answers = "gardener_admission_controller_decisions_total"
		before, _ := guard.Metric(b, answers)
		m.measureWrites(gardenlet, ours)
		// An API server repeats the admission of a patch that met a stale cache.
		if after, _ := guard.Metric(b, answers); after-before < writesPerRound || after-before >= 2*writesPerRound {
			b.Fatalf("the guard was asked %v times, and should be asked only about the Secret", after-before)
		}
		_, peak := process.residentMiB(b)
		m.note("Memory, MiB: the guard, ready", ours, ready)
		m.note("Memory, MiB: the guard, peak", ours, peak)
		process.kill()
		guard.Wait(b)
		rig.Must(b, admin.Delete(ctx,
			&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: endpoints.GuardName}}))
	})
}

func (w routineWrite) send(ctx context.Context, c client.Client, text string, options ...client.PatchOption) error {
	object, patch := w.object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(text))
	if w.subresource == "" {
		return c.Patch(ctx, object, patch, options...)
	}
	return c.SubResource(w.subresource).Patch(ctx, object, patch,
		&client.SubResourcePatchOptions{PatchOptions: *(&client.PatchOptions{}).ApplyOptions(options)})
}

func (m *measurement) measureWrites(gardenlet client.Client, column string) {
	for _, w := range routineWrites {
		var latencies []float64
		before := m.apiServers.idleCPUSeconds(m.b)
		for range writesPerRound {
			began := time.Now()
			rig.Must(m.b, w.send(m.b.Context(), gardenlet, fmt.Sprintf(w.patch, began.UnixNano())))
			latencies = append(latencies, time.Since(began).Seconds()*1e3)
		}
		m.note("Guard, API servers' CPU, ms: "+w.what, column, (m.apiServers.cpuSeconds(m.b)-before)*1e3/writesPerRound)
		m.note("Guard, median latency, ms: "+w.what, column, percentile(latencies, 50))
	}
}

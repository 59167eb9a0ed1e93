// Package bench_test measures the state and the handlers on generated gardens.
package bench_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

// landscape has 100 shoots per seed and 10 per project, but a tenth of all in the project p0, on one Secret.
// Four seeds in five are managed. Every shoot uses the CloudProfile shared.
type landscape struct {
	*state.Garden
	shoots, seeds int
}

func trim(resource *gardener.Resource, namespace, name, more string) (*state.Kind, state.Trimmed) {
	kind := state.KindOf(resource)
	return kind, kind.Trim(fmt.Appendf(nil, `{"metadata":{"namespace":%q,"name":%q},%s}`, namespace, name, more))
}

func shootFields(name, seed string) string {
	return fmt.Sprintf(`"metadata":{"uid":"%036s","annotations":{"authentication.gardener.cloud/issuer":"managed"}},
		"spec":{"seedName":%[2]q,"cloudProfile":{"name":"shared"},"credentialsBindingName":"infra",
		"resources":[{"resourceRef":{"apiVersion":"v1","kind":"Secret","name":"dns"}}],
		"kubernetes":{"kubeAPIServer":{"auditConfig":{"auditPolicy":{"configMapRef":{"name":"audit-policy"}}}}}},"status":{"seedName":%[2]q}`, name, seed)
}

func generate(shoots int) landscape {
	l := landscape{state.NewGarden(logr.Discard()), shoots, shoots / 100}
	for _, kind := range state.Kinds {
		l.Replace(kind, nil)
	}
	for i := range l.seeds {
		seed := fmt.Sprint("s", i)
		l.Apply(trim(gardener.Seeds, "", seed, `"status":{"clientCertificateExpirationTimestamp":"2099-01-01T00:00:00Z"}`))
		l.Apply(trim(gardener.BackupBuckets, "", seed,
			fmt.Sprintf(`"spec":{"seedName":%q,"secretRef":{"namespace":"garden","name":"backup"}}`, seed)))
		if i%5 != 0 {
			l.Apply(trim(gardener.ManagedSeeds, "garden", seed,
				fmt.Sprintf(`"spec":{"shoot":{"name":%q},"gardenlet":{"bootstrap":"BootstrapToken"}}`, seed)))
			l.Apply(trim(gardener.Shoots, "garden", seed, shootFields(seed, fmt.Sprint("s", i/5*5))))
		}
	}
	for i := range shoots {
		project, name, seed := "p0", fmt.Sprint("c", i), fmt.Sprint("s", i%l.seeds)
		if i >= shoots/10 {
			project = fmt.Sprint("p", i/10)
		}
		namespace := "garden-" + project
		l.Apply(trim(gardener.Namespaces, "", namespace,
			fmt.Sprintf(`"metadata":{"labels":{"project.gardener.cloud/name":%q}}`, project)))
		l.Apply(trim(gardener.Projects, "", project, fmt.Sprintf(`"spec":{"namespace":%q}`, namespace)))
		l.Apply(trim(gardener.CredentialsBindings, namespace, "infra",
			fmt.Sprintf(
				`"provider":{"type":"aws"},"credentialsRef":{"apiVersion":"v1","kind":"Secret","namespace":%q,"name":"infra"}`,
				namespace)))
		l.Apply(trim(gardener.Shoots, namespace, name, shootFields(name, seed)))
		l.Apply(trim(gardener.BackupEntries, namespace, name,
			fmt.Sprintf(
				`"metadata":{"ownerReferences":[{"kind":"Shoot","name":%q}]},"spec":{"seedName":%[2]q,"bucketName":%[2]q}`, name,
				seed)))
	}
	return l
}

var large = sync.OnceValue(func() landscape { return generate(100_000) })

func (l landscape) endpoints(b *testing.B) *endpoints.Set {
	cfg, _, err := config.Parse([]byte("apiVersion: "+config.APIVersion+"\nkind: "+config.Kind+`
server: {resourceAdmissionConfiguration: {limits: [{apiGroups: ["*"], apiVersions: ["*"], resources: [shoots], size: 100Ki}]}}`), config.Overrides{})
	rig.Must(b, err)
	return endpoints.New(cfg, l.Garden, nil, logr.Discard())
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkRetainedMemory(b *testing.B) {
	for _, shoots := range []int{1_000, 10_000, 100_000} {
		b.Run(fmt.Sprint(shoots, " shoots"), func(b *testing.B) {
			var retained float64
			for range b.N {
				before := liveHeap()
				garden := generate(shoots)
				retained = liveHeap() - before
				runtime.KeepAlive(garden)
			}
			b.ReportMetric(retained/(1<<20), "MiB")
			b.ReportMetric(retained/float64(shoots), "B/shoot")
		})
	}
}

// timeEach also reports the tail, which a mean hides.
func timeEach(b *testing.B, step func(i int)) {
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		started := time.Now()
		step(i)
		times = append(times, time.Since(started))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
}

// The asking seed exists but hosts nothing, so the search visits all 1,000 seeds before it gives up.
func BenchmarkWorstRefusalDuringWrites(b *testing.B) {
	garden := large()
	garden.Apply(trim(gardener.Seeds, "", "idle", `"spec":{}`))
	var writer sync.WaitGroup
	defer writer.Wait()
	done := make(chan struct{})
	defer close(done)
	writer.Go(func() {
		for i, tick := 0, time.Tick(time.Millisecond); ; i++ {
			select {
			case <-done:
				return
			case <-tick:
				garden.Apply(trim(gardener.Shoots, "garden-p0", "moving", shootFields("moving", fmt.Sprint("s", i%garden.seeds))))
			}
		}
	})
	set, user := garden.endpoints(b), rig.Gardenlet("idle")
	request := &authorization.Request{User: user.Username, Groups: user.Groups, Attributes: authorization.Attributes{
		Verb: "get", Group: gardener.CoreGroup, Resource: "cloudprofiles", Name: "shared",
	}}
	timeEach(b, func(int) {
		if result := set.Authorize(b.Context(), authorizer.Seed, request); result.Reason != authorizer.NoPath {
			b.Fatalf("got %+v", result.Decision)
		}
	})
}

// Each Shoot is the first on its seed, so that the counts change all the way up to the Secret, and is deleted again.
func BenchmarkNewShootOnSharedSecret(b *testing.B) {
	garden := large()
	timeEach(b, func(i int) {
		kind, shoot := trim(gardener.Shoots, "garden-p0", "new", shootFields("new", fmt.Sprint("new-", i)))
		garden.Apply(kind, shoot)
		garden.Delete(kind, shoot.Key)
	})
}

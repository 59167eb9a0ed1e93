package bench_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	corev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

func trim(o object) (*state.Kind, state.Trimmed) {
	kind := state.KindOf(o.resource)
	return kind, kind.Trim([]byte(o.json))
}

func (l landscape) inMemory() *state.Garden {
	garden := state.NewGarden(logr.Discard())
	for _, kind := range state.Kinds {
		garden.Replace(kind, nil)
	}
	for o := range l.objects {
		garden.Apply(trim(o))
	}
	return garden
}

// In the largest landscape, all Shoots share one CloudProfile.
var (
	largest       = landscape{shoots: 100_000, clouds: 1}
	largestGarden = sync.OnceValue(largest.inMemory)
)

// smallShoot has little but its references, so that the graph is measured and not the parser.
func smallShoot(name string, seed int) object {
	return newObject(gardener.Shoots, bigProject, name, "", `"spec":{"seedName":%[1]q,"cloudProfile":{"name":"cloud0"},
		"credentialsBindingName":"infra","resources":[{"resourceRef":{"apiVersion":"v1","kind":"Secret","name":"dns-own"}}],
		"kubernetes":{"kubeAPIServer":{"auditConfig":{"auditPolicy":{"configMapRef":{"name":"audit-policy"}}}}}},
		"status":{"seedName":%[1]q}`, seedName(seed))
}

func endpointsOn(b *testing.B, garden *state.Garden) *endpoints.Set {
	cfg, _, err := config.Parse(marshal(b, map[string]any{"apiVersion": config.APIVersion, "kind": config.Kind,
		"server": map[string]any{"resourceAdmissionConfiguration": map[string]any{"limits": limits}}}), config.Overrides{})
	rig.Must(b, err)
	return endpoints.New(cfg, garden, nil, logr.Discard())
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
				garden := landscape{shoots, 4}.inMemory()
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
	garden := largestGarden()
	garden.Apply(trim(seed("idle")))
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
				garden.Apply(trim(smallShoot("moving", i%largest.seeds())))
			}
		}
	})
	set, user := endpointsOn(b, garden), rig.Gardenlet("idle")
	request := &authorization.Request{User: user.Username, Groups: user.Groups, Attributes: authorization.Attributes{
		Verb: "get", Group: gardener.CoreGroup, Resource: "cloudprofiles", Name: "cloud0",
	}}
	timeEach(b, func(int) {
		if result := set.Authorize(b.Context(), authorizer.Seed, request); result.Reason != authorizer.NoPath {
			b.Fatalf("got %+v", result.Decision)
		}
	})
}

// Each Shoot is the first on its seed, so that the counts change all the way up to the Secret, and is deleted again.
func BenchmarkNewShootOnSharedSecret(b *testing.B) {
	garden := largestGarden()
	timeEach(b, func(i int) {
		kind, shoot := trim(smallShoot("new", largest.seeds()+i))
		garden.Apply(kind, shoot)
		garden.Delete(kind, shoot.Key)
	})
}

// BenchmarkRequest is for profiles: it sends the workloads of BenchmarkServers to the handlers, without a network.
func BenchmarkRequest(b *testing.B) {
	l := landscape{shoots: 10_000, clouds: 4}
	client := rig.InProcess(endpointsOn(b, l.inMemory()).Handler(nil)).Client
	for _, w := range l.workloads(b) {
		b.Run(w.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				rig.Must(b, w.requests[i%len(w.requests)].send(client, "https://webhooks.invalid"))
			}
		})
	}
}

func BenchmarkTrimShoot(b *testing.B) {
	kind, text := state.KindOf(gardener.Shoots), []byte(shootJSON)
	var shoot corev1beta1.Shoot
	rig.Must(b, json.Unmarshal(text, &shoot))
	message, err := shoot.Marshal()
	rig.Must(b, err)
	projection, err := kind.Projection()
	rig.Must(b, err)
	b.Run("JSON", func(b *testing.B) {
		for b.Loop() {
			kind.Trim(text)
		}
	})
	b.Run("protobuf", func(b *testing.B) {
		for b.Loop() {
			picked, err := projection.JSON(message)
			rig.Must(b, err)
			kind.Trim(picked)
		}
	})
}

package bench_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const (
	inFlight        = 16
	eventsPerRound  = 2000
	eventsPerSecond = 200
	probesPerRound  = 200
)

// settings come from hack/bench.
type settings struct {
	Binary, Peer, GardenerAPIServer string
	ServerArgs                      []string
	Shoots, Rounds                  int
	RoundLength                     time.Duration
	TableFile                       string
}

type measurement struct {
	settings
	landscape
	table
	b          *testing.B
	garden     *rig.Garden
	apiServers processes
	servers    []*server
	moves      int
}

type server struct {
	*rig.Server
	column string
	processes
}

// BenchmarkServers is what hack/bench runs. On its own it measures a fresh build once, in a small garden of CRDs.
func BenchmarkServers(b *testing.B) {
	m := &measurement{b: b, settings: settings{Shoots: 1000, Rounds: 1, RoundLength: time.Second}}
	rig.Must(b, json.Unmarshal([]byte(cmp.Or(os.Getenv("BENCH_SETTINGS"), "{}")), &m.settings))
	m.landscape, m.readings = landscape{m.Shoots, 4}, map[[2]string][]float64{}
	if m.Binary == "" {
		m.Binary = rig.Binary(b)
	}
	stopOnInterrupt(b)

	title := number(float64(m.Shoots)) + " shoots"
	log.Print("Storing ", title)
	if m.GardenerAPIServer == "" {
		m.garden, title = rig.StartGarden(b), title+", as CRDs"
	} else {
		m.garden = rig.StartGardenWith(b, m.GardenerAPIServer)
	}
	m.apiServers = slices.DeleteFunc(started(b), func(p procfs.Proc) bool { name, _ := p.Comm(); return name == "etcd" })
	for batch := range slices.Chunk(slices.Collect(m.objects), 50) {
		rig.Must(b, m.store(batch...))
	}
	m.apiServers.idleCPUSeconds(b)
	m.garden.AwaitCaches(b)

	defer m.stopServers()
	m.inRounds("the start", m.measureStart)
	m.inRounds("events", m.measureEvents)
	m.inRounds("the lag", m.measureLag)
	cheapest := m.startFloor()
	for _, w := range m.workloads(b) {
		m.inRounds(w.name, func() {
			for _, s := range append(slices.Clip(m.servers), cheapest) {
				m.measureRequests(s, w)
			}
		})
	}
	for _, s := range m.servers {
		_, peak := s.residentMiB(b)
		m.note("Memory at its peak, MiB", s.column, peak)
	}
	if text := m.markdown(title); m.TableFile == "" {
		fmt.Print("\n", text)
	} else {
		rig.Must(b, os.WriteFile(m.TableFile, []byte(text), 0o600))
	}
}

func (m *measurement) inRounds(what string, measure func()) {
	log.Print("Measuring ", what)
	for range m.Rounds {
		measure()
	}
}

// store writes straight into etcd, past validation and admission, which would take minutes. Watches see it as usual.
func (m *measurement) store(objects ...object) error {
	var puts []any
	for _, o := range objects {
		root := "/registry"
		if m.GardenerAPIServer != "" && rig.IsGardeners(o.resource) {
			root = "/registry-gardener"
		}
		key := path.Join(root, o.resource.Group, o.resource.Plural, o.namespace, o.name)
		puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte(key), "value": []byte(o.json)}})
	}
	body, err := json.Marshal(map[string]any{"success": puts})
	if err == nil {
		err = request{path: "/v3/kv/txn", body: body}.send(http.DefaultClient, m.garden.Env.ControlPlane.Etcd.URL.String())
	}
	return err
}

func (m *measurement) stopServers() {
	for _, s := range m.servers {
		s.kill()
		s.Wait(m.b)
	}
	m.servers = nil
}

// measureStart replaces the servers of the last round with new ones.
func (m *measurement) measureStart() {
	m.stopServers()
	m.start(ours, m.Binary, m.ServerArgs)
	if m.Peer != "" {
		m.start(peer, m.Peer, nil)
	}
}

func (m *measurement) start(column, program string, args []string) {
	s := &server{Server: rig.NewServer(m.b, m.garden.Kubeconfig), column: column}
	s.Program, s.Args = program, args
	s.Section("server", "resourceAdmissionConfiguration")["limits"] = limits
	if m.GardenerAPIServer == "" { // or Gardener's controller would ask CRDs for protobuf alone
		s.Section("gardenClientConnection")["contentType"] = "application/json"
	}
	apiBefore, began := m.apiServers.idleCPUSeconds(m.b), time.Now()
	s.Start(m.b).WaitReady(m.b)
	m.note("Time to ready, s", column, time.Since(began).Seconds())
	s.processes = family(m.b, s.Process.Pid)
	m.note("CPU to start, s", column, s.idleCPUSeconds(m.b))
	m.note("The API servers' CPU for that start, s", column, m.apiServers.idleCPUSeconds(m.b)-apiBefore)
	resident, _ := s.residentMiB(m.b)
	m.note("Memory when ready, MiB", column, resident)
	m.servers = append(m.servers, s)
}

func (m *measurement) startFloor() *server {
	s := &server{Server: rig.NewServer(m.b, ""), column: floor}
	s.Program, s.ProbesURL = os.Args[0], s.URL
	s.Env = []string{"FLOOR_ADDRESS=" + strings.TrimPrefix(s.URL, "https://"), "FLOOR_CERTS=" + s.CertDir}
	s.processes = family(m.b, s.Start(m.b).WaitReady(m.b).Process.Pid)
	return s
}

// churn changes the status of one Shoot after the other, in a field that no edge depends on.
func (m *measurement) churn(more func(sent int) bool) error {
	for i, tick := 0, time.Tick(time.Second/eventsPerSecond); more(i); i++ {
		shoot := m.nthShoot(i % m.Shoots)
		shoot.json = strings.Replace(shoot.json, `"technicalID":"`, fmt.Sprint(`"technicalID":"`, (<-tick).UnixNano()), 1)
		if err := m.store(shoot); err != nil {
			return err
		}
	}
	return nil
}

func (m *measurement) measureEvents() {
	before := map[*server]float64{}
	for _, s := range m.servers {
		before[s] = s.idleCPUSeconds(m.b)
	}
	rig.Must(m.b, m.churn(func(sent int) bool { return sent < eventsPerRound }))
	m.apiServers.idleCPUSeconds(m.b)
	for _, s := range m.servers {
		m.note("CPU per Shoot status event, µs", s.column, (s.idleCPUSeconds(m.b)-before[s])*1e6/eventsPerRound)
	}
}

// measureLag moves a Shoot from seed to seed during churn. The lag runs from before the write to the first request of
// the new seed that is allowed.
func (m *measurement) measureLag() {
	ctx, stop := context.WithCancel(m.b.Context())
	defer stop()
	var churning errgroup.Group
	churning.Go(func() error { return m.churn(func(int) bool { return ctx.Err() == nil }) })
	lags := map[*server][]float64{}
	for range probesPerRound {
		for _, s := range m.servers {
			m.moves++
			to := m.seeds() + m.moves // a seed that has never had the Shoot
			probe := decision(m.b, true, seedName(to), "patch", gardener.Shoots, bigProject, "moving")
			moved, began := m.shoot(bigProject, "moving", to), time.Now()
			rig.Must(m.b, m.store(moved))
			for err := probe.send(s.Client, s.URL); err != nil; err = probe.send(s.Client, s.URL) {
				if time.Since(began) > time.Minute {
					m.b.Fatalf("%s has not seen the move: %v", s.column, err)
				}
				time.Sleep(200 * time.Microsecond)
			}
			lags[s] = append(lags[s], time.Since(began).Seconds()*1e3)
			time.Sleep(5 * time.Millisecond)
		}
	}
	stop()
	rig.Must(m.b, churning.Wait())
	for _, s := range m.servers {
		m.note("Lag under churn: median, ms", s.column, percentile(lags[s], 50))
		m.note("Lag under churn: 99th percentile, ms", s.column, percentile(lags[s], 99))
	}
}

// measureRequests speaks HTTP/2 to the authorizer and HTTP/1.1 to the admission paths, as kube-apiserver does.
func (m *measurement) measureRequests(s *server, w workload) {
	transport := s.Client.Transport.(*http.Transport).Clone()
	transport.ForceAttemptHTTP2 = w.requests[0].path == rig.SeedAuthorizer
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport, Timeout: time.Minute}
	if err := w.requests[0].send(client, s.URL); err != nil && w.oursOnly && (s.column == peer || m.ServerArgs != nil) {
		log.Printf("Left out for %s: %v", s.column, err)
		return
	}
	var sent atomic.Int64
	var senders errgroup.Group
	latencies := make([][]float64, inFlight)
	before, end := s.cpuSeconds(m.b), time.Now().Add(m.RoundLength)
	for i := range latencies {
		senders.Go(func() error {
			for more := true; more; more = time.Now().Before(end) {
				began := time.Now()
				if err := w.requests[int(sent.Add(1))%len(w.requests)].send(client, s.URL); err != nil {
					return fmt.Errorf("%s, %s: %w", s.column, w.name, err)
				}
				latencies[i] = append(latencies[i], time.Since(began).Seconds()*1e3)
			}
			return nil
		})
	}
	rig.Must(m.b, senders.Wait())
	m.note("CPU per request, µs: "+w.name, s.column, (s.cpuSeconds(m.b)-before)*1e6/float64(sent.Load()))
	m.note("Latency's 99th percentile, ms: "+w.name, s.column, percentile(slices.Concat(latencies...), 99))
}

package bench_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"example.com/garden-admission/test/internal/rig"
)

// settings come from hack/bench.
type settings struct {
	Binary, Peer, GardenerAPIServer string
	ServerArgs                      []string
	Shoots, Rounds                  int
	RoundLength                     time.Duration
	TableFile                       string
	OnlyGuard                       bool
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
	controller := rig.NewServer(b, "") // the authorizer of the guard's measurement
	if m.GardenerAPIServer == "" {
		m.garden, title = rig.StartGarden(b), title+", as CRDs"
	} else {
		m.garden = rig.StartGardenWith(b, m.GardenerAPIServer,
			rig.AuthorizerChain(b, controller.URL, controller.CertDir, 10*time.Second))
	}
	m.apiServers = slices.DeleteFunc(started(b), func(p procfs.Proc) bool { name, _ := p.Comm(); return name == "etcd" })
	for batch := range slices.Chunk(slices.Collect(m.objects), 50) {
		rig.Must(b, m.store(batch...))
	}
	m.apiServers.idleCPUSeconds(b)
	m.garden.AwaitCaches(b)

	if !m.OnlyGuard {
		m.measureServers()
	}
	if m.GardenerAPIServer != "" {
		m.measureGuard(controller)
	}
	if text := m.markdown(title); m.TableFile == "" {
		fmt.Print("\n", text)
	} else {
		rig.Must(b, os.WriteFile(m.TableFile, []byte(text), 0o600))
	}
}

func (m *measurement) measureServers() {
	defer m.stopServers()
	m.inRounds("the start", m.measureStart)
	m.inRounds("events", m.measureEvents)
	m.inRounds("the lag", m.measureLag)
	cheapest := m.startFloor()
	for _, w := range m.workloads(m.b) {
		m.inRounds(w.name, func() {
			for _, s := range append(slices.Clip(m.servers), cheapest) {
				m.measureRequests(s, w)
			}
		})
	}
	for _, s := range m.servers {
		_, peak := s.residentMiB(m.b)
		m.note("Memory, MiB: peak", s.column, peak)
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
	m.note("API servers' CPU for it, s", column, m.apiServers.idleCPUSeconds(m.b)-apiBefore)
	resident, _ := s.residentMiB(m.b)
	m.note("Memory, MiB: ready", column, resident)
	m.servers = append(m.servers, s)
}

func (m *measurement) startFloor() *server {
	s := &server{Server: rig.NewServer(m.b, ""), column: floor}
	s.Program, s.ProbesURL = os.Args[0], s.URL
	s.Env = []string{"FLOOR_ADDRESS=" + strings.TrimPrefix(s.URL, "https://"), "FLOOR_CERTS=" + s.CertDir}
	s.processes = family(m.b, s.Start(m.b).WaitReady(m.b).Process.Pid)
	return s
}

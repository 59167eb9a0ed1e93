package bench_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const (
	inFlight        = 16
	eventsPerRound  = 2000
	eventsPerSecond = 200
	lagRoundLength  = 8 * time.Second
	// maxEventsPerMove keeps the churn from burying API servers that cannot follow it.
	maxEventsPerMove = 50
)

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
		m.note("CPU, µs: Shoot status event", s.column, (s.idleCPUSeconds(m.b)-before[s])*1e6/eventsPerRound)
	}
}

// measureLag moves a Shoot from seed to seed during churn. The lag runs from before the write to the first request of
// the new seed that is allowed.
func (m *measurement) measureLag() {
	ctx, stop := context.WithCancel(m.b.Context())
	defer stop()
	var churning errgroup.Group
	churned := make(chan struct{}, maxEventsPerMove)
	churning.Go(func() error {
		return m.churn(func(int) bool {
			select {
			case churned <- struct{}{}:
			case <-ctx.Done():
			}
			return ctx.Err() == nil
		})
	})
	lags := map[*server][]float64{}
	for end := time.Now().Add(lagRoundLength); time.Now().Before(end); {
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
			for range len(churned) {
				<-churned
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
	stop()
	rig.Must(m.b, churning.Wait())
	for _, s := range m.servers {
		m.note("Lag, ms: median", s.column, percentile(lags[s], 50))
		m.note("Lag, ms: p99", s.column, percentile(lags[s], 99))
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
	m.note("CPU, µs: "+w.name, s.column, (s.cpuSeconds(m.b)-before)*1e6/float64(sent.Load()))
	if w.name == everydayDecisions {
		m.note("Everyday latency, ms: median", s.column, percentile(slices.Concat(latencies...), 50))
		m.note("Everyday latency, ms: p99", s.column, percentile(slices.Concat(latencies...), 99))
	}
}

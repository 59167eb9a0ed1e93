package bench_test

import (
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"example.com/garden-admission/test/internal/rig"
)

const floorAnswer = `{"floor":true}`

// TestMain lets the test binary be the floor: a net/http server that reads each body and answers a constant.
func TestMain(m *testing.M) {
	if address, folder := os.Getenv("FLOOR_ADDRESS"), os.Getenv("FLOOR_CERTS"); address != "" {
		log.Fatal(http.ListenAndServeTLS(address, filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key"),
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, floorAnswer)
			})))
	}
	rig.Main(m)
}

// processes are measured as one.
type processes []procfs.Proc

// family gives a process and its descendants, such as the child of a server in shadow mode.
func family(b *testing.B, pid int) (found processes) {
	all, err := procfs.AllProcs()
	rig.Must(b, err)
	for _, p := range all {
		if stat, err := p.Stat(); p.PID == pid {
			found = append(found, p)
		} else if err == nil && stat.PPID == pid {
			found = append(found, family(b, p.PID)...)
		}
	}
	return found
}

// started gives the processes that this one has started.
func started(b *testing.B) processes {
	return slices.DeleteFunc(family(b, os.Getpid()), func(p procfs.Proc) bool { return p.PID == os.Getpid() })
}

func (all processes) kill() {
	for _, p := range all {
		if process, err := os.FindProcess(p.PID); err == nil {
			_ = process.Kill() // it may have exited
		}
	}
}

// stopOnInterrupt ends the control plane too, which Ctrl-C does not reach.
func stopOnInterrupt(b *testing.B) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		started(b).kill()
		os.Exit(1)
	}()
}

func (all processes) cpuSeconds(b *testing.B) (sum float64) {
	for _, p := range all {
		stat, err := p.Stat()
		rig.Must(b, err)
		sum += stat.CPUTime()
	}
	return sum
}

// idleCPUSeconds first waits until the processes have used next to no CPU for half a second.
func (all processes) idleCPUSeconds(b *testing.B) (sum float64) {
	rig.Eventually(b, "the processes are idle", func() bool {
		before := all.cpuSeconds(b)
		time.Sleep(500 * time.Millisecond)
		sum = all.cpuSeconds(b)
		return sum-before < 0.015+0.01*float64(len(all))
	})
	return sum
}

func (all processes) residentMiB(b *testing.B) (now, peak float64) {
	for _, p := range all {
		status, err := p.NewStatus()
		rig.Must(b, err)
		now, peak = now+float64(status.VmRSS)/(1<<20), peak+float64(status.VmHWM)/(1<<20)
	}
	return now, peak
}

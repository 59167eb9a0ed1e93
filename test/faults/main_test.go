// Package faults_test runs the real binary behind a proxy that misbehaves on demand, in front of a real kube-apiserver.
// docs/reliability.md states the promises that are tested here. The files ordinary_*_test.go test what the server does
// when nothing is wrong; they are in this package to share its control plane.
package faults_test

import (
	"context"
	"flag"
	"os"
	"slices"
	"sync"
	"testing"

	"example.com/garden-admission/test/internal/rig"
)

func TestMain(m *testing.M) {
	// Most tests here wait for a timeout and need no processor, so the default of one test per core would waste minutes.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	defer lasting.end()
	rig.Main(m)
}

// busy is held by a test that keeps the processors busy, so that it does not starve another that does.
var busy sync.Mutex

func takeTurn(t *testing.T) {
	t.Parallel()
	busy.Lock()
	t.Cleanup(busy.Unlock)
}

// lastingTest lets what one test starts last until all have ended.
type lastingTest struct {
	testing.TB
	once     sync.Once
	garden   *rig.Garden
	cleanups []func()
}

var lasting lastingTest

func (l *lastingTest) Cleanup(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *lastingTest) Context() context.Context { return context.Background() }

func (l *lastingTest) TempDir() string {
	folder, err := os.MkdirTemp("", "admission-test-")
	rig.Must(l, err)
	l.Cleanup(func() { _ = os.RemoveAll(folder) }) // no test is left to fail
	return folder
}

func (l *lastingTest) end() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
}

// sharedGarden is for tests that keep to objects of their own.
func sharedGarden(t *testing.T) *rig.Garden {
	t.Helper()
	lasting.once.Do(func() {
		lasting.TB = t
		lasting.garden = rig.StartGarden(&lasting)
	})
	if lasting.garden == nil {
		t.Fatal("the shared garden did not start")
	}
	return lasting.garden
}

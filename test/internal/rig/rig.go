package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/garden-admission/test/internal/controlplane"
)

// patience only ends a test that would otherwise hang; it is no measure of speed.
const patience = 2 * time.Minute

var scratch string

// Main is the TestMain of a package that uses Binary.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "admission-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	if scratch == "" {
		return "", fmt.Errorf("call rig.Main from TestMain")
	}
	path := filepath.Join(scratch, "gardener-admission-controller")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	command := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", path,
		"./cmd/gardener-admission-controller")
	command.Dir = controlplane.Root()
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// Binary builds the command, once, with the race detector if the test has it.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	Must(t, err)
	return path
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// FreePort gives a loopback port that nothing listens on. No test of any process gets it again before this one ends.
// It is below the range from which the system numbers other sockets, so that none takes it meanwhile.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 10000 + rand.IntN(20000)
		address := fmt.Sprint("127.0.0.1:", port)
		claim, err := net.ListenPacket("udp", address) // the UDP port of the same number serves as a lock
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

// Command bench measures an admission controller in a large garden on loopback, beside a peer and the cheapest possible
// server, and prints a Markdown table. docs/performance.md describes the method. It needs Linux.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
)

// settings are read by BenchmarkServers in test/bench.
type settings struct {
	Binary, Peer, GardenerAPIServer string
	ServerArgs                      []string
	Shoots, Rounds                  int
	RoundLength                     time.Duration
	TableFile                       string
	OnlyGuard                       bool
}

func main() {
	var s settings
	command := &cobra.Command{
		Use:   "bench BINARY",
		Short: "Measure an admission controller in a large garden, and print a Markdown table",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s.Binary, command.SilenceUsage = args[0], true
			return run(s)
		},
	}
	flags := command.Flags()
	flags.StringVar(&s.Peer, "peer", "", "Gardener's controller, or another build, to measure beside BINARY")
	flags.StringVar(&s.GardenerAPIServer, "gardener-apiserver", "", "serve Gardener's kinds from this binary, not as CRDs")
	flags.StringArrayVar(&s.ServerArgs, "server-arg", nil, "one more argument for BINARY, such as --shadow=PATH")
	flags.BoolVar(&s.OnlyGuard, "only-guard", false, "measure only the guard, which needs --gardener-apiserver")
	flags.IntVar(&s.Shoots, "shoots", 10_000, "the garden's size, from 100 to 100,000")
	flags.IntVar(&s.Rounds, "rounds", 3, "how often each figure is taken")
	flags.DurationVar(&s.RoundLength, "round-length", 2*time.Second, "how long a server gets a workload in each round")
	if command.Execute() != nil {
		os.Exit(1)
	}
}

// run measures in a Go benchmark, since the control plane and the server's set-up are the tests' own.
func run(s settings) (err error) {
	if s.Shoots < 100 || s.Shoots > 100_000 || s.Rounds < 1 || s.RoundLength <= 0 {
		return errors.New("--shoots must be from 100 to 100,000, and --rounds and --round-length positive")
	}
	if s.OnlyGuard && s.GardenerAPIServer == "" {
		return errors.New("--only-guard needs --gardener-apiserver")
	}
	for _, program := range []*string{&s.Binary, &s.Peer, &s.GardenerAPIServer} {
		if *program == "" && program != &s.Binary {
			continue
		}
		if *program, err = exec.LookPath(*program); err == nil {
			*program, err = filepath.Abs(*program)
		}
		if err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C reaches the benchmark too; stay to clean up after it
	s.TableFile = filepath.Join(scratch, "table.md")
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	benchmark := exec.Command("go", "test", "-vet=off", "-timeout=0", "-run=^$", "-bench=^BenchmarkServers$",
		"-benchtime=1x", "example.com/garden-admission/test/bench")
	benchmark.Env = append(os.Environ(), "BENCH_SETTINGS="+string(text), "TMPDIR="+scratch)
	benchmark.Stdout, benchmark.Stderr = os.Stderr, os.Stderr
	if err := benchmark.Run(); err != nil {
		return err
	}
	table, err := os.ReadFile(s.TableFile)
	fmt.Print(string(table))
	return err
}

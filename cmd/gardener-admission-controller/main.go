// Command gardener-admission-controller serves Gardener's admission and authorization webhooks, and answers
// operators' questions about them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"example.com/garden-admission/internal/inspect"
)

func main() {
	root := serverCommand()
	root.AddCommand(demoCommand())
	root.AddCommand(explainCommand(), whoCanCommand(), reachCommand(), checkCommand(), sizesCommand(), compareCommand(),
		uiCommand())
	root.AddCommand(manifestsCommand())
	ran, err := root.ExecuteC()
	if err == nil {
		return
	}
	code, silent := errors.AsType[exitCode](err)
	if !silent {
		for line := range strings.SplitSeq("Error: "+err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, inspect.Printable(strings.ReplaceAll(line, "\t", "  ")))
		}
		code = failureCode(ran, os.Args[1:])
	}
	os.Exit(int(code))
}

// untilSignal ends at the first SIGTERM or SIGINT. A second one exits at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		os.Exit(1)
	}()
	return ctx
}

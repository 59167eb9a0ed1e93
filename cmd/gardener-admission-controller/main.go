// Command gardener-admission-controller serves Gardener's admission and authorization webhooks, and answers
// operators' questions about them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// exitCode ends the program without a further message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	root := serverCommand()
	root.AddCommand(demoCommand())
	root.AddCommand(explainCommand(), whoCanCommand(), reachCommand(), checkCommand(), sizesCommand(), compareCommand(), uiCommand())
	root.AddCommand(manifestsCommand())
	ran, err := root.ExecuteC()
	if err == nil {
		return
	}
	code, silent := errors.AsType[exitCode](err)
	if !silent {
		fmt.Fprintln(os.Stderr, "Error:", err)
		code = failureCode(ran)
	}
	os.Exit(int(code))
}

// failureCode is 1 for the server, as Gardener's is. For a subcommand 1 means "refused", so failing is 2.
func failureCode(ran *cobra.Command) exitCode {
	if ran.HasParent() {
		return 2
	}
	return 1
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

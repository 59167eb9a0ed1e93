// Command garden-installer deploys gardener-apiserver and the system components of a seed.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"example.com/garden-admission/internal/install/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

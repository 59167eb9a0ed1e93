package main

import (
	"context"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/explorer"
)

func uiCommand() *cobra.Command {
	var (
		shared  common
		address string
		port    int
	)
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve the graph explorer on loopback",
		Long: "Serves the graph explorer for a live garden, which it follows, or for manifests. It prints the URL to " +
			"open.",
		Example: examples("ui --sample", "ui --sample --port 8080"),
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&address, "address", "127.0.0.1", "the address to listen on")
	command.Flags().IntVar(&port, "port", 0, "the port to listen on; 0 picks a free one")
	shared.run(command, func(ctx context.Context, _ []string) error {
		set, err := shared.open(ctx)
		if err != nil {
			return err
		}
		return explorer.Serve(untilSignal(), set, net.JoinHostPort(address, strconv.Itoa(port)), command.OutOrStdout())
	})
	return command
}

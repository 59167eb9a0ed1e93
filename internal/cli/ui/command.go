// Package ui is the command that serves the explorer.
package ui

import (
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/explorer"
)

func Command() *cobra.Command {
	var (
		garden  origin.Origin
		address string
		port    int
	)
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve the graph explorer on loopback",
		Long: "Serves the graph explorer for a live garden, which it follows, or for manifests. It prints the URL to " +
			"open.",
		Example: term.Examples("ui --sample", "ui --sample --port 8080"),
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&address, "address", "127.0.0.1", "the address to listen on")
	command.Flags().IntVar(&port, "port", 0, "the port to listen on; 0 picks a free one")
	garden.AddFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		set, err := garden.Open(command.Context())
		if err != nil {
			return err
		}
		return explorer.Serve(term.UntilSignal(), set, net.JoinHostPort(address, strconv.Itoa(port)), command.OutOrStdout())
	}
	return command
}

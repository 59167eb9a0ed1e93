// Command gardener-admission-controller serves Gardener's admission and authorization webhooks, and answers
// operators' questions about them.
package main

import (
	"os"

	"example.com/garden-admission/internal/cli/check"
	"example.com/garden-admission/internal/cli/compare"
	"example.com/garden-admission/internal/cli/demo"
	"example.com/garden-admission/internal/cli/explain"
	"example.com/garden-admission/internal/cli/manifests"
	"example.com/garden-admission/internal/cli/reach"
	"example.com/garden-admission/internal/cli/serve"
	"example.com/garden-admission/internal/cli/shadowsummary"
	"example.com/garden-admission/internal/cli/sizes"
	"example.com/garden-admission/internal/cli/status"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/cli/ui"
	"example.com/garden-admission/internal/cli/whocan"
)

func main() {
	root := serve.Command()
	root.AddCommand(serve.GuardCommand(), status.Command(), demo.Command(), explain.Command(), whocan.Command(),
		reach.Command(), check.Command(), sizes.Command(), compare.Command(), shadowsummary.Command(), ui.Command(),
		manifests.Command())
	os.Exit(term.Execute(root))
}

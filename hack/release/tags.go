package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/hardening"
)

// tag is one image of a release. Tags differ only in the flags of their entrypoint.
type tag struct {
	name string
	args []string
}

// tagsFor gives X, X-audit and X-enforce; or X alone, if args choose the mode already.
func tagsFor(version string, args []string) ([]tag, error) {
	overrides, err := parseServerFlags(args)
	if err != nil {
		return nil, fmt.Errorf("the server would not start with these ARGS: %w", err)
	}
	tags := []tag{{version, args}}
	if overrides.Hardening != "" {
		return tags, nil
	}
	for _, mode := range []hardening.Mode{hardening.Audit, hardening.Enforce} {
		tags = append(tags, tag{version + "-" + string(mode), slices.Concat(args, []string{"--hardening=" + string(mode)})})
	}
	return tags, nil
}

// parseServerFlags finds a typing mistake now, and not when the garden's pods crash on it.
func parseServerFlags(args []string) (overrides config.Overrides, err error) {
	flags := pflag.NewFlagSet(server, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.String("config", "", "")
	flags.StringVar(&overrides.Hardening, "hardening", "", "")
	flags.StringVar(&overrides.UnknownRequests, "unknown-requests", "", "")
	flags.Duration("shutdown-delay", 0, "")
	if err := flags.Parse(args); err != nil {
		return overrides, err
	}
	if flags.NArg() > 0 {
		return overrides, fmt.Errorf("%q is no flag", flags.Arg(0))
	}
	_, _, err = config.Parse(nil, overrides)
	return overrides, err
}

// Package sample embeds a small made-up garden.
package sample

import (
	"embed"

	"example.com/garden-admission/internal/source/manifest"
)

// Files holds the manifests, in the folder garden.
//
//go:embed garden
var Files embed.FS

func Garden() manifest.Source { return manifest.FS(Files) }

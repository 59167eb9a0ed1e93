package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// dist writes both commands for every platform, and SHA256SUMS in the format of sha256sum.
func (r *release) dist() error {
	var (
		files []string
		sums  []byte
	)
	for _, platform := range r.platforms {
		for _, command := range []string{server, "garden-installer"} {
			path, err := r.compile(command, platform)
			if err != nil {
				return err
			}
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			files, sums = append(files, path), fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
		}
	}
	sumsPath := filepath.Join(r.scratch, "SHA256SUMS")
	if err := os.WriteFile(sumsPath, sums, 0o644); err != nil {
		return err
	}
	for _, path := range append(files, sumsPath) {
		if err := r.publish(path); err != nil {
			return err
		}
	}
	return nil
}

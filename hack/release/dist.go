package main

import (
	"fmt"
	"path/filepath"
)

// dist writes both commands for every platform, their SBOM, and SHA256SUMS in the format of sha256sum.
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
			sum, err := checksum(path)
			if err != nil {
				return err
			}
			files, sums = append(files, path), fmt.Appendf(sums, "%s  %s\n", sum, filepath.Base(path))
		}
	}
	if err := r.writeSBOM("dist", files); err != nil {
		return err
	}
	for _, path := range files {
		if err := r.publish(path); err != nil {
			return err
		}
	}
	return r.write("SHA256SUMS", sums)
}

package main

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// component is one of a CycloneDX document.
type component struct {
	Ref     string `json:"bom-ref"`
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	PURL    string `json:"purl,omitempty"`
	Hashes  []hash `json:"hashes,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

type dependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

func checksum(path string) (string, error) {
	content, err := os.ReadFile(path)
	return fmt.Sprintf("%x", sha256.Sum256(content)), err
}

// writeSBOM lists the modules that are linked into each binary, as the binary itself records them.
// It has no time and no serial number, so that it is as reproducible as they are.
func (r *release) writeSBOM(artefact string, binaries []string, others ...component) error {
	components := map[string]component{}
	whole := dependency{Ref: artefact}
	var dependencies []dependency
	for _, other := range others {
		components[other.Ref], whole.DependsOn = other, append(whole.DependsOn, other.Ref)
	}
	for _, path := range binaries {
		info, infoErr := buildinfo.ReadFile(path)
		sum, err := checksum(path)
		if err := cmp.Or(infoErr, err); err != nil {
			return err
		}
		program := dependency{Ref: filepath.Base(path)}
		components[program.Ref] = component{program.Ref, "application", program.Ref, r.version, "", []hash{{"SHA-256", sum}}}
		uses := func(module, version string) {
			purl := "pkg:golang/" + module + "@" + strings.ReplaceAll(version, "+", "%2B")
			components[purl] = component{purl, "library", module, version, purl, nil}
			program.DependsOn = append(program.DependsOn, purl)
		}
		uses("stdlib", strings.TrimPrefix(strings.Fields(info.GoVersion)[0], "go"))
		for _, module := range info.Deps {
			module = cmp.Or(module.Replace, module)
			uses(module.Path, module.Version)
		}
		dependencies, whole.DependsOn = append(dependencies, program), append(whole.DependsOn, program.Ref)
	}
	text, err := json.MarshalIndent(map[string]any{
		"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
		"metadata": map[string]any{
			"component": component{Ref: artefact, Type: "application", Name: server, Version: r.version},
		},
		"components": slices.SortedFunc(maps.Values(components), func(a, b component) int {
			return strings.Compare(a.Ref, b.Ref)
		}),
		"dependencies": append(dependencies, whole),
	}, "", "  ")
	if err != nil {
		return err
	}
	return r.write(fmt.Sprintf("%s_%s_%s.cdx.json", server, r.version, artefact), append(text, '\n'))
}

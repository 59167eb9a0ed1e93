package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"sigs.k8s.io/yaml"
)

const guard = "garden-admission-guard"

// extension writes the guard's two charts, each a tar file of an OCI image layout, and the Extension that names them.
func (r *release) extension() error {
	if _, err := name.NewRepository(r.registry+"/"+guard, name.StrictValidation); err != nil {
		return fmt.Errorf("REGISTRY must look like registry.example.org or registry.example.org/path, but is %q", r.registry)
	}
	for _, part := range []string{"runtime", "virtual"} {
		chart := guard + "-" + part
		metadata, _ := json.Marshal(map[string]string{"apiVersion": "v2", "name": chart, // strings always encode
			"version": strings.TrimPrefix(r.version, "v"), "appVersion": r.version})
		files, err := guardChart(metadata, part == "runtime")
		if err != nil {
			return err
		}
		for i := range files {
			files[i].name = path.Join(chart, files[i].name)
		}
		archive, err := r.chartArtifact(metadata, files)
		if err := cmp.Or(err, r.write(fmt.Sprintf("%s_%s_chart.tar", chart, r.version), archive)); err != nil {
			return err
		}
	}
	manifest, err := os.ReadFile("config/guard/extension.yaml")
	filled := strings.NewReplacer("$REGISTRY", r.registry, "$VERSION", r.version).Replace(string(manifest))
	return cmp.Or(err, r.write(fmt.Sprintf("%s_%s_extension.yaml", guard, r.version), []byte(filled)))
}

// guardChart lays config/guard over the server's chart. The guard needs no certificate and no webhooks from it.
func guardChart(metadata []byte, isRuntime bool) (files []file, err error) {
	read := func(path string) []byte {
		content, readErr := os.ReadFile("config/" + path)
		err = errors.Join(err, readErr)
		return content
	}
	merged := func(documents ...[]byte) []byte {
		result := []byte("{}")
		for _, document := range documents {
			patch, yamlErr := yaml.YAMLToJSON(document)
			var mergeErr error
			result, mergeErr = jsonpatch.MergePatch(result, patch)
			err = errors.Join(err, yamlErr, mergeErr)
		}
		sorted, sortErr := yaml.YAMLToJSON(result) // MergePatch adds keys in any order
		err = errors.Join(err, sortErr)
		return sorted
	}
	parts := fmt.Appendf(nil, "{runtime: {enabled: %t}, garden: {enabled: %t}}", isRuntime, !isRuntime)
	files = []file{
		{"Chart.yaml", 0o644, metadata}, {"alerts.yaml", 0o644, read("monitoring/alerts.yaml")},
		{"values.yaml", 0o644, merged(read("chart/values.yaml"), read("guard/values.yaml"), parts)},
		{"values.schema.json", 0o644, merged(read("chart/values.schema.json"), read("guard/values.schema.json"))},
	}
	for _, template := range strings.Fields(`chart/templates/_helpers.tpl chart/templates/deployment.yaml
		chart/templates/service.yaml chart/templates/rbac.yaml guard/templates/guard-rbac.yaml
		guard/templates/guard-alerts.yaml`) {
		files = append(files, file{"templates/" + path.Base(template), 0o644, read(template)})
	}
	return files, err
}

// chartArtifact gives what helm push would upload.
func (r *release) chartArtifact(metadata []byte, chart []file) ([]byte, error) {
	var packed bytes.Buffer
	plain, tarErr := tarOf(chart)
	zipper := gzip.NewWriter(&packed)
	_, zipErr := zipper.Write(plain)
	if err := errors.Join(tarErr, zipErr, zipper.Close()); err != nil {
		return nil, err
	}
	files := []file{{"oci-layout", 0o644, []byte(`{"imageLayoutVersion":"1.0.0"}`)}, {"blobs/", 0o755, nil},
		{"blobs/sha256/", 0o755, nil}}
	blob := func(mediaType types.MediaType, content []byte) string {
		digest := sha256.Sum256(content)
		files = append(files, file{fmt.Sprintf("blobs/sha256/%x", digest), 0o644, content})
		return fmt.Sprintf(`"mediaType":%q,"digest":"sha256:%x","size":%d`, mediaType, digest, len(content))
	}
	manifest := blob(types.OCIManifestSchema1, fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"config":{%s},`+
		`"layers":[{%s}]}`, types.OCIManifestSchema1, blob("application/vnd.cncf.helm.config.v1+json", metadata),
		blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", packed.Bytes())))
	index := fmt.Appendf(nil, `{"schemaVersion":2,"manifests":[{%s,`+
		`"annotations":{"org.opencontainers.image.ref.name":%q}}]}`, manifest, r.version)
	return tarOf(slices.Concat(files, []file{{"index.json", 0o644, index}}))
}

package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/hardening"
)

const largestFile = 1 << 20

// Load is Parse for a file. An empty path stands for a file that sets nothing.
func Load(path string, overrides Overrides) (cfg *Config, warnings []string, err error) {
	if path == "" {
		return Parse(nil, overrides)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the configuration: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the configuration: %w", err)
	}
	if cfg, warnings, err = Parse(data, overrides); err != nil {
		return nil, warnings, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, warnings, nil
}

// Parse reads YAML or JSON, fills in defaults and validates. Its error lists every mistake with its field path.
// nil stands for a file that sets nothing.
func Parse(data []byte, overrides Overrides) (cfg *Config, warnings []string, err error) {
	if data == nil {
		data = []byte("apiVersion: " + APIVersion + "\nkind: " + Kind)
	}
	tree, warnings, err := theDocument(data)
	if err != nil {
		return nil, nil, err
	}
	cfg = &Config{}
	binder := binder{warnings: warnings}
	binder.bind(tree, reflect.ValueOf(cfg).Elem(), nil)
	warnings = slices.Concat(binder.warnings, cfg.ignoredSettings())

	cfg.setDefaults()
	mistakes := binder.errors
	for _, mistake := range slices.Concat(cfg.validate(), overrides.validate()) {
		// A value of the wrong type is left unset, which is no second mistake.
		if !slices.ContainsFunc(binder.errors, func(e *field.Error) bool { return e.Field == mistake.Field }) {
			mistakes = append(mistakes, mistake)
		}
	}
	if len(mistakes) > 0 {
		var lines strings.Builder
		for _, mistake := range mistakes {
			lines.WriteString("\n  " + mistake.Error())
		}
		return nil, warnings, errors.New("invalid configuration:" + lines.String())
	}
	cfg.Hardening.Mode = cmp.Or(hardening.Mode(overrides.Hardening), cfg.Hardening.Mode)
	cfg.UnknownRequests = cmp.Or(overrides.UnknownRequests, cfg.UnknownRequests)
	return cfg, warnings, nil
}

// theDocument finds the file's one document; empty ones do not count.
func theDocument(data []byte) (tree map[string]any, warnings []string, err error) {
	if len(data) > largestFile {
		return nil, nil, errors.New("the configuration is larger than 1 MiB")
	}
	exactNumbers := func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d }
	for document, err := range decode.Documents(bytes.NewReader(data)) {
		var value any
		if err == nil {
			err = yaml.Unmarshal(document, &value, exactNumbers)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the configuration is neither YAML nor JSON: %w", err)
		}
		if value == nil {
			continue
		}
		if tree != nil {
			return nil, nil, errors.New("the configuration has several YAML documents; keep only the " + Kind)
		}
		var isMap bool
		if tree, isMap = value.(map[string]any); !isMap {
			return nil, nil, errors.New("the configuration must be a mapping with apiVersion and kind")
		}
		if _, err := yaml.YAMLToJSONStrict(document); err != nil {
			warnings = append(warnings, "of a repeated key the last counts: "+strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	if tree == nil {
		return nil, nil, errors.New("the configuration is empty")
	}
	return tree, warnings, nil
}

func (c *Config) ignoredSettings() []string {
	var warnings []string
	if c.Server.Webhooks != nil && c.Server.HTTPS != nil {
		warnings = append(warnings, "server.https is ignored, because server.webhooks is set")
	}
	for _, gate := range slices.Sorted(maps.Keys(c.FeatureGates)) {
		if gate != StrictAuditPolicyValidation {
			warnings = append(warnings, fmt.Sprintf("unknown feature gate %s is ignored; the only one is %s", gate,
				StrictAuditPolicyValidation))
		}
	}
	return warnings
}

func (c *Config) setDefaults() {
	s := &c.Server
	if s.Webhooks == nil && s.HTTPS != nil {
		s.HTTPS.BindAddress = cmp.Or(s.HTTPS.BindAddress, "0.0.0.0")
	}
	layoutOf2020 := s.Webhooks == nil && s.HTTPS != nil && s.HTTPS.TLS.ServerCertDir == "" && s.HealthProbes == nil &&
		s.Metrics == nil
	if layoutOf2020 {
		c.LogFormat = cmp.Or(c.LogFormat, "text")
	} else {
		s.HealthProbes, s.Metrics = cmp.Or(s.HealthProbes, &Listener{}), cmp.Or(s.Metrics, &Listener{})
		s.HealthProbes.Port, s.Metrics.Port = cmp.Or(s.HealthProbes.Port, 2722), cmp.Or(s.Metrics.Port, 2723)
	}
	s.Webhooks, s.HTTPS = cmp.Or(s.Webhooks, s.HTTPS, &HTTPSListener{}), nil
	if s.Webhooks.Port = cmp.Or(s.Webhooks.Port, 2721); s.Webhooks.Port < 0 {
		s.Webhooks.Port = 9443
	}
	tls := &s.Webhooks.TLS
	folder := cmp.Or(tls.ServerCertDir, filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs"))
	tls.ServerCertPath = cmp.Or(tls.ServerCertPath, filepath.Join(folder, "tls.crt"))
	tls.ServerKeyPath = cmp.Or(tls.ServerKeyPath, filepath.Join(folder, "tls.key"))

	c.GardenClientConnection.QPS = cmp.Or(c.GardenClientConnection.QPS, 50)
	c.GardenClientConnection.Burst = cmp.Or(c.GardenClientConnection.Burst, 100)
	c.LogLevel, c.LogFormat = cmp.Or(c.LogLevel, "info"), cmp.Or(c.LogFormat, "json")
	c.UnknownRequests = cmp.Or(c.UnknownRequests, AllowUnknown)
}

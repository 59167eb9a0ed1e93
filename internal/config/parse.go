package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/hardening"
)

const (
	largestFile = 1 << 20
	lastCounts  = "; the last value counts"
)

var errEmpty = errors.New("the configuration is empty")

// Load is Parse for a file. An empty path stands for a file that sets nothing.
func Load(path string, overrides Overrides) (cfg *Config, warnings []string, err error) {
	if path == "" {
		return Parse(nil, overrides)
	}
	data, err := decode.ReadFile(path, largestFile)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the configuration: %w", err)
	}
	if cfg, warnings, err = Parse(data, overrides); err != nil {
		return nil, warnings, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, warnings, nil
}

// Parse reads YAML or JSON, fills in defaults and validates. Its error names the first value of a wrong type, or
// else every invalid one. nil stands for a file that sets nothing.
func Parse(data []byte, overrides Overrides) (cfg *Config, warnings []string, err error) {
	if data == nil {
		data = []byte("apiVersion: " + APIVersion + "\nkind: " + Kind)
	}
	cfg = &Config{}
	document, warnings, err := oneDocument(data)
	if err != nil {
		return nil, nil, err
	}
	if err := decode.Into(document, cfg); err != nil {
		return nil, nil, err
	}
	unknown, err := kubejson.UnmarshalStrict(document, &Config{}, kubejson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, err
	}
	for _, err := range unknown {
		if key, named := errors.AsType[kubejson.FieldError](err); named {
			nearest, _ := spelling.Nearest(key.FieldPath(), decode.Keys(reflect.TypeFor[Config](), ""))
			warnings = append(warnings,
				fmt.Sprintf("unknown key %s is ignored; the nearest known key is %s", key.FieldPath(), nearest))
		}
	}
	warnings = append(warnings, cfg.ignoredSettings()...)
	cfg.setDefaults()
	if err := cfg.validate(overrides); err != nil {
		return nil, warnings, err
	}
	cfg.Hardening.Mode = cmp.Or(hardening.Mode(overrides.Hardening), cfg.Hardening.Mode)
	cfg.UnknownRequests = cmp.Or(overrides.UnknownRequests, cfg.UnknownRequests)
	return cfg, warnings, nil
}

// oneDocument gives a file's one document as JSON, and a sentence for each repeated key.
func oneDocument(data []byte) (document []byte, warnings []string, err error) {
	if len(data) > largestFile {
		return nil, nil, errors.New("the configuration is larger than 1 MiB")
	}
	for line, reader := range decode.Documents(bytes.NewReader(data)) {
		text, readErr := io.ReadAll(reader)
		converted, repeated, err := decode.DocumentToJSON(text, line)
		switch {
		case readErr != nil || err != nil:
			return nil, nil, cmp.Or(readErr, err)
		case string(converted) == "null":
			continue
		case document != nil:
			return nil, nil, fmt.Errorf("line %d: the configuration has several YAML documents; keep only one", line)
		case converted[0] != '{':
			return nil, nil, errors.New("the configuration must be a mapping")
		}
		document = converted
		for _, key := range repeated {
			warnings = append(warnings, fmt.Sprintf("line %d repeats %q", key.Line, key.Name)+lastCounts)
		}
	}
	if document == nil {
		return nil, nil, errEmpty
	}
	return document, warnings, nil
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
	c.UnknownRequests = cmp.Or(c.UnknownRequests, DenyUnknown)
}

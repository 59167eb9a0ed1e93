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
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/words"
)

const (
	largestFile  = 1 << 20
	mostMistakes = 30
	lastCounts   = "; the last value counts"
)

var errEmpty = errors.New("the configuration is empty")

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
	cfg = &Config{}
	document, warnings, err := oneDocument(data)
	if err != nil {
		return nil, nil, err
	}
	document, wrongTypes, err := withoutWrongTypes(document)
	if err != nil {
		return nil, nil, err
	}
	unknown, err := kubejson.UnmarshalStrict(document, cfg, kubejson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, cmp.Or(allMistakes(wrongTypes, nil), err)
	}
	for _, err := range unknown {
		if key, named := errors.AsType[kubejson.FieldError](err); named {
			nearest, _ := spelling.Nearest(key.FieldPath(), keysOf(reflect.TypeFor[Config](), ""))
			warnings = append(warnings,
				fmt.Sprintf("unknown key %s is ignored; the nearest known key is %s", key.FieldPath(), nearest))
		}
	}
	warnings = append(warnings, cfg.ignoredSettings()...)
	cfg.setDefaults()
	if err := allMistakes(wrongTypes, slices.Concat(cfg.validate(), overrides.validate())); err != nil {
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

// withoutWrongTypes sets each value of the wrong type to null, because a decoder stops at the first.
func withoutWrongTypes(document []byte) (_ []byte, wrongTypes field.ErrorList, err error) {
	for err == nil && len(wrongTypes) < mostMistakes {
		wrong, found := errors.AsType[*decode.TypeError](decode.Into(document, &Config{}))
		if !found {
			break
		}
		wrongTypes = append(wrongTypes, field.TypeInvalid(field.NewPath(asPath(wrong.Pointer)), field.OmitValueType{},
			"must be "+describe(wrong.Type)))
		op, path, null := json.RawMessage(`"replace"`), json.RawMessage(strconv.Quote(wrong.Pointer)), json.RawMessage("null")
		document, err = jsonpatch.Patch{{"op": &op, "path": &path, "value": &null}}.Apply(document)
	}
	return document, wrongTypes, err
}

var pointerIndex = regexp.MustCompile(`/(\d+)`)

func asPath(pointer string) string {
	return strings.ReplaceAll(pointerIndex.ReplaceAllString(pointer, "[$1]"), "/", ".")[1:]
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[*resource.Quantity]() {
		return "a quantity such as 512Ki"
	}
	return cmp.Or(map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "true or false", reflect.Float32: "a number", reflect.Slice: "a list",
		reflect.Map: "a mapping", reflect.Struct: "a mapping",
	}[t.Kind()], "a whole number without quotes")
}

// keysOf lists the paths of a type's keys. A list's items stand as [].
func keysOf(t reflect.Type, path string) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return keysOf(t.Elem(), path)
	case reflect.Slice:
		return keysOf(t.Elem(), path+"[]")
	case reflect.Struct:
		for _, f := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				key := strings.TrimPrefix(path+"."+name, ".")
				keys = append(append(keys, key), keysOf(f.Type, key)...)
			}
		}
	}
	return keys
}

func allMistakes(wrongTypes, invalid field.ErrorList) error {
	// A value of the wrong type has become null, and what validation says about that is no second mistake.
	dotted := strings.NewReplacer("[", ".", "]", "").Replace
	invalid = slices.DeleteFunc(invalid, func(mistake *field.Error) bool {
		return slices.ContainsFunc(wrongTypes, func(wrong *field.Error) bool {
			at, null := dotted(mistake.Field)+".", dotted(wrong.Field)+"."
			return strings.HasPrefix(at, null) || strings.HasPrefix(null, at) && mistake.Type == field.ErrorTypeRequired
		})
	})
	var lines []string
	for _, mistake := range slices.Concat(wrongTypes, invalid) {
		lines = append(lines, mistake.Error())
	}
	if lines == nil {
		return nil
	}
	return errors.New("invalid configuration:\n  " + strings.Join(words.Abridge(lines, mostMistakes), "\n  "))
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

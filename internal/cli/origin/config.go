package origin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/manifest"
)

const largestConfigSource = 16 << 20

// Config reads the configuration, and prints its warnings. It does so once, since the file may be a pipe.
func (o *Origin) Config() (*config.Config, error) {
	if o.config != nil {
		return o.config, nil
	}
	var text []byte
	var settings *config.Settings
	if o.ConfigPath != "" {
		var err error
		if text, err = decode.ReadFile(o.ConfigPath, largestConfigSource); err == nil {
			text, settings, err = configIn(text)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the configuration: %w", err)
		}
	}
	cfg, warnings, err := config.Parse(text, o.Overrides)
	term.Warn(o.Stderr, warnings...)
	if o.config = cfg; err != nil && o.ConfigPath != "" {
		err = fmt.Errorf("%s: %w", o.ConfigPath, err)
	} else if err == nil {
		cfg.InPlaceOfConfigMap = settings
	}
	return cfg, err
}

// configIn gives the configuration that a file's Garden resource or ConfigMap stands for, and else the file's text. The
// file may hold the settings ConfigMap too, or alone.
func configIn(text []byte) (_ []byte, settings *config.Settings, err error) {
	var configs, sources []string
	isBare := true
	err = manifest.ReadFile("the file", bytes.NewReader(text), func(document manifest.Document) error {
		isBare = isBare && (document.Type.Kind == "" || document.Type.GroupVersion().String() == config.APIVersion)
		name, held, err := heldConfigs(document)
		if document.Type.Kind == gardener.ConfigMaps.Kind && name == gardener.SettingsConfigMap.Name && held == nil {
			var data config.SettingsData
			if err = decode.Into(document.JSON, &data); err == nil {
				settings, err = data.Parse()
			}
			if err != nil {
				err = fmt.Errorf("the settings ConfigMap is broken: %w", err)
			}
		}
		for _, text := range held {
			if !slices.Contains(configs, text) {
				configs, sources = append(configs, text), append(sources, document.Type.Kind+" "+name)
			}
		}
		return err
	})
	switch {
	case isBare: // the configuration's own parser words its mistakes
		return text, nil, nil
	case err != nil:
		return nil, nil, err
	case len(configs) == 0 && settings != nil:
		return nil, settings, nil
	case len(configs) == 0:
		return nil, nil, errors.New("the file holds no " + config.Kind + " of " + config.APIVersion +
			", no ConfigMap with one, no settings ConfigMap and no Garden resource")
	case len(configs) > 1:
		return nil, nil, errors.New("these differ, so give only the one in use: " + strings.Join(sources, ", "))
	}
	return []byte(configs[0]), settings, nil
}

func heldConfigs(document manifest.Document) (name string, configs []string, err error) {
	var object struct {
		Metadata gardener.Key      `json:"metadata"`
		Data     map[string]string `json:"data"`
		Spec     struct {
			VirtualCluster struct {
				Gardener struct {
					Controller struct {
						Limits json.RawMessage `json:"resourceAdmissionConfiguration"`
					} `json:"gardenerAdmissionController"`
				} `json:"gardener"`
			} `json:"virtualCluster"`
		} `json:"spec"`
	}
	switch document.Type.GroupKind().String() {
	case "Garden.operator.gardener.cloud":
		err = decode.Into(document.JSON, &object)
		limits, _ := json.Marshal(object.Spec.VirtualCluster.Gardener.Controller.Limits) // it was JSON
		configs = append(configs, fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"server":{"resourceAdmissionConfiguration":%s}}`,
			config.APIVersion, config.Kind, limits))
	case "ConfigMap":
		err = decode.Into(document.JSON, &object)
		for _, value := range object.Data {
			if strings.Contains(value, config.APIVersion) {
				configs = append(configs, value)
			}
		}
	}
	return object.Metadata.Name, configs, err
}

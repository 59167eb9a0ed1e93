package config

import (
	"cmp"
	"errors"
	"strings"

	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/hardening"
)

// Settings are the keys that the settings ConfigMap may hold too. The zero value is the strictest.
type Settings struct {
	Hardening       hardening.Settings `json:"hardening,omitzero"`
	UnknownRequests string             `json:"unknownRequests,omitempty"`
}

// Over gives base with s overriding it. A nil s could not be read, and gives the strictest settings.
func (s *Settings) Over(base Settings) Settings {
	if s == nil {
		return Settings{}
	}
	return Settings{s.Hardening.Over(base.Hardening), cmp.Or(s.UnknownRequests, base.UnknownRequests)}
}

const settingsKey = "config.yaml"

type SettingsData struct {
	Data       map[string]string `json:"data"`
	BinaryData map[string][]byte `json:"binaryData"`
}

// Parse refuses what the configuration file only warns of: an ignored key could leave a rule in audit mode.
func (d SettingsData) Parse() (*Settings, error) {
	text, hasKey := d.Data[settingsKey]
	switch {
	case len(d.BinaryData) > 0:
		return nil, errors.New("it has binaryData, where kubectl puts a file that is not UTF-8; save it as UTF-8")
	case !hasKey || len(d.Data) > 1:
		return nil, errors.New("it must have the key " + settingsKey + ", and no other")
	}
	settings := &Settings{}
	document, repeated, err := oneDocument([]byte(text))
	switch {
	case errors.Is(err, errEmpty):
		return settings, nil
	case err != nil:
		return nil, err
	case len(repeated) > 0:
		return nil, errors.New(strings.TrimSuffix(repeated[0], lastCounts))
	}
	unknown, err := kubejson.UnmarshalStrict(document, settings)
	if err := cmp.Or(err, errors.Join(unknown...)); err != nil {
		return nil, err
	}
	var faults decode.Faults
	if settings.check(&faults); faults != nil {
		return nil, faults.Err("invalid settings")
	}
	return settings, nil
}

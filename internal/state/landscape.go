package state

import (
	"context"
	"errors"
	"fmt"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
)

// GardenerVersion reads the landscape's Gardener version. It is empty if the garden does not publish one.
func GardenerVersion(ctx context.Context, live Live) (string, error) {
	key := gardener.Key{Namespace: gardener.PublicNamespace, Name: gardener.InfoConfigMap}
	object, err := live.Get(ctx, gardener.ConfigMaps, key, Whole)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var configMap struct {
		Data struct {
			APIServer string `json:"gardenerAPIServer"`
		} `json:"data"`
	}
	var info struct {
		Version string `json:"version"`
	}
	if err = decode.Into(object, &configMap); err == nil {
		object, err = decode.YAMLToJSON(ctx, []byte(configMap.Data.APIServer))
	}
	if err == nil {
		err = decode.Into(object, &info)
	}
	if err != nil {
		return "", fmt.Errorf("reading gardenerAPIServer of ConfigMap %s: %w", key, err)
	}
	return info.Version, nil
}

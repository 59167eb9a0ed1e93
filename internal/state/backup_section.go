package state

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// Storage is what a backup section and a BackupBucket's spec write alike.
type Storage struct {
	Credentials
	ProviderConfig decode.Raw `json:"providerConfig"`
}

// backupSection is a Seed's spec.backup, or a self-hosted Shoot's controlPlane.backup.
type backupSection struct {
	Storage
	Provider string  `json:"provider"`
	Region   *string `json:"region"`
}

// Backup says where backups go. Two that mean the same are equal.
type Backup struct {
	provider, region, config string
	Credentials              graph.Vertex
}

// largestCanonical bounds the time spent on a tenant's numbers. A larger providerConfig must be spelt alike.
const largestCanonical = 16 << 10

// NewBackup keeps no part of the storage's raw JSON.
func NewBackup(provider, region string, storage Storage) Backup {
	config := jsontext.Value(storage.ProviderConfig).Clone()
	if len(config) <= largestCanonical {
		_ = config.Canonicalize(jsontext.CanonicalizeRawInts(false)) // what it cannot read is compared as it is written
	}
	return Backup{provider, region, cmp.Or(string(config), "null"), storage.vertex()}
}

func (b *backupSection) resolve(defaultRegion string) *Backup {
	if b == nil {
		return nil
	}
	return new(NewBackup(b.Provider, *cmp.Or(b.Region, &defaultRegion), b.Storage))
}

// BackupOf gives the backup section of a client's Seed or Shoot, if it has one, and whether that object exists.
func (v *View) BackupOf(client gardener.Client) (backup *Backup, exists bool) {
	switch r := v.get(client.Kind, client.Key).(type) {
	case *Seed:
		return r.backup, true
	case *Shoot:
		return r.backup, true
	}
	return nil, false
}

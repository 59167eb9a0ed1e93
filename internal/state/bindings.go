package state

import (
	"strings"

	"example.com/garden-admission/internal/gardener"
)

// binding ties credentials to cloud providers.
type binding interface {
	providerTypes() []string
}

type provider struct {
	Type string `json:"type"`
}

type secretBinding struct {
	Metadata  Meta         `json:"metadata"`
	SecretRef gardener.Key `json:"secretRef"`
	Provider  provider     `json:"provider"`
}

func (b *secretBinding) meta() *Meta             { return &b.Metadata }
func (b *secretBinding) trim() record            { return b }
func (b *secretBinding) providerTypes() []string { return strings.Split(b.Provider.Type, ",") }
func (b *secretBinding) indexKeys() []indexKey   { return []indexKey{{bindingsBySecret, b.SecretRef}} }

func (b *secretBinding) relate(s *edgeList) {
	s.uses(seedGraph, "secretRef", Vertex(gardener.Secrets, b.SecretRef.Namespace, b.SecretRef.Name))
}

type credentialsBinding struct {
	Metadata       Meta      `json:"metadata"`
	CredentialsRef Reference `json:"credentialsRef"`
	Provider       provider  `json:"provider"`
}

func (b *credentialsBinding) meta() *Meta             { return &b.Metadata }
func (b *credentialsBinding) trim() record            { return b }
func (b *credentialsBinding) providerTypes() []string { return []string{b.Provider.Type} }

func (b *credentialsBinding) relate(s *edgeList) {
	s.listed = bothGraphs
	ref := b.CredentialsRef
	if resource := ref.among(gardener.Secrets, gardener.WorkloadIdentities, gardener.InternalSecrets); resource != nil {
		s.uses(bothGraphs, "credentialsRef", Vertex(resource, ref.Namespace, ref.Name))
	}
}

func (b *credentialsBinding) indexKeys() []indexKey {
	switch b.CredentialsRef.among(gardener.Secrets, gardener.InternalSecrets) {
	case gardener.Secrets:
		return []indexKey{{bindingsBySecret, b.CredentialsRef.Key}}
	case gardener.InternalSecrets:
		return []indexKey{{bindingsByInternalSecret, b.CredentialsRef.Key}}
	}
	return nil
}

package restriction

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

// The parts of new objects that rules read.

type withMetadata struct {
	gardener.Header
	Metadata gardener.Metadata `json:"metadata"`
}

type placed struct {
	gardener.Header
	Spec state.Placement `json:"spec"`
}

type backupEntry struct {
	gardener.Header
	state.BackupEntry
}

type project struct {
	gardener.Header
	state.Project
}

type bootstrapToken struct {
	gardener.Header
	Type string            `json:"type"`
	Data map[string][]byte `json:"data"`
}

func (t *bootstrapToken) hasExtraGroups() bool {
	_, has := t.Data["auth-extra-groups"]
	return has
}

// target is part of a Secret's value, so from here on no name that is looked up may be logged.
func (t *bootstrapToken) target(c agentCall) (*gardener.Resource, gardener.Key) {
	c.Garden.Discreet = true
	return gardener.TokenTarget(string(t.Data["description"]))
}

type clusterRoleBinding struct {
	gardener.Header
	RoleRef rbacv1.RoleRef `json:"roleRef"`
}

type certificateRequest struct {
	gardener.Header
	Spec gardener.CSRSpec `json:"spec"`
}

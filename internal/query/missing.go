package query

import (
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// dump is a state.Live whose objects may be only a part of the garden.
type dump interface {
	Lacks(*gardener.Resource) bool
}

var credentialUsers = []*gardener.Resource{
	gardener.BackupBuckets, gardener.CredentialsBindings, gardener.Gardenlets, gardener.ManagedSeeds, gardener.Seeds,
	gardener.Shoots,
}

// statedBy lists, for the kind of a vertex, the kinds whose objects can give it an edge towards a client.
var statedBy = map[string][]*gardener.Resource{
	"BackupBucket":              {gardener.BackupBuckets, gardener.BackupEntries},
	"BackupEntry":               {gardener.BackupEntries},
	"Bastion":                   {gardener.Bastions},
	"CertificateSigningRequest": {gardener.CertificateSigningRequests},
	"CloudProfile":              {gardener.Shoots},
	"ClusterRoleBinding":        {gardener.ManagedSeeds},
	"ConfigMap":                 {gardener.ControllerDeployments, gardener.ManagedSeeds, gardener.Seeds, gardener.Shoots},
	"ControllerDeployment":      {gardener.ControllerInstallations},
	"ControllerInstallation":    {gardener.ControllerInstallations},
	"ControllerRegistration":    {gardener.ControllerInstallations},
	"CredentialsBinding":        {gardener.Shoots},
	"ExposureClass":             {gardener.Shoots},
	"Gardenlet":                 {gardener.Gardenlets},
	"InternalSecret":            {gardener.CredentialsBindings, gardener.Shoots},
	"Lease":                     {gardener.Seeds, gardener.Shoots},
	"ManagedSeed":               {gardener.ManagedSeeds},
	"Namespace":                 {gardener.Seeds, gardener.Shoots},
	"NamespacedCloudProfile":    {gardener.Shoots},
	"Project":                   {gardener.Projects},
	"Secret": append([]*gardener.Resource{gardener.ControllerDeployments, gardener.SecretBindings,
		gardener.ServiceAccounts}, credentialUsers...),
	"SecretBinding":    {gardener.Shoots},
	"Seed":             {gardener.ManagedSeeds},
	"ServiceAccount":   {gardener.ManagedSeeds, gardener.ServiceAccounts},
	"Shoot":            {gardener.Shoots},
	"ShootState":       {gardener.Shoots},
	"WorkloadIdentity": credentialUsers,
}

// couldExtend lists the kinds whose objects could lead on from one of the vertices.
func couldExtend(vertices []graph.Vertex) []*gardener.Resource {
	var kinds []*gardener.Resource
	for _, v := range vertices {
		more := statedBy[v.Kind]
		if v.Kind == gardener.Secrets.Kind && v.Namespace == gardener.IssuerNamespace {
			more = append(slices.Clip(more), gardener.Namespaces) // its name holds a label of the Shoot's Namespace
		}
		for _, kind := range more {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// MissingKinds names those of the kinds, and of the kinds that were read live, of which a dump holds no object.
func (ev *Evaluator) MissingKinds(kinds []*gardener.Resource) []string {
	missing := []string{}
	if source, isDump := ev.reads.Live.(dump); isDump {
		for _, kind := range slices.Concat(kinds, ev.reads.asked) {
			if source.Lacks(kind) {
				missing = append(missing, kind.Plural)
			}
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// MissingNote words what a dump lacks. It is empty if that is nothing.
func MissingNote(missing []string) string {
	if len(missing) == 0 {
		return ""
	}
	return "The manifests hold no " + strings.Join(missing, ", ") + ". If the garden has any, the answer may differ."
}

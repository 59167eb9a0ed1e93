package isolation

import (
	"strings"

	"example.com/garden-admission/internal/gardener"
)

// Routine is a sort of write that gains a client nothing, so that no registration has to send it. The promise's
// property test leaves these writes unjudged.
type Routine struct {
	Says string
	// Expression is CEL, on an admission request for the row's resource.
	Expression string
}

var inCEL = strings.NewReplacer(
	"USER", "request.userInfo.username",
	"NAMESPACE", "request.?namespace.orValue('')", "NAME", "request.?name.orValue('')",
	"SEED_USER", "'"+gardener.SeedUserPrefix+"'", "SHOOT_USER", "'"+gardener.ShootUserPrefix+"'",
	"ACCOUNT_USER", "'"+gardener.ServiceAccountPrefix+"'", "SELF_HOSTED", "'"+gardener.SelfHostedPrefix+"'").Replace

// heartbeats must not depend on us: a seed whose Lease expires counts as down, and so do all its Shoots.
var heartbeats = &Routine{"a client's write of its own Lease", inCEL("request.operation != 'DELETE' && (" +
	"NAMESPACE == '" + gardener.SeedLeaseNamespace + "' && USER == SEED_USER + NAME || " +
	"NAME.startsWith(SELF_HOSTED) && USER == SHOOT_USER + NAMESPACE + ':' + NAME.replace(SELF_HOSTED, '', 1) || " +
	"NAMESPACE.startsWith('" + gardener.SeedNamespacePrefix + "') && USER.startsWith(ACCOUNT_USER + NAMESPACE + ':') || " +
	"NAME.contains('--') && USER.startsWith(ACCOUNT_USER + NAMESPACE + ':" + gardener.ExtensionAccountPrefix +
	"' + NAME.split('--')[0] + '--')) && " +
	"object.metadata.?ownerReferences.orValue([]).all(o, o.kind == 'Seed' && USER == SEED_USER + o.name || " +
	"o.kind == 'Shoot' && USER == SHOOT_USER + NAMESPACE + ':' + o.name)")}

var statusReports = &Routine{
	"a seed's write of its Shoot's `status` that keeps annotations, owners and `status.seedName`",
	inCEL("request.?subResource.orValue('') == 'status' && "+
		"USER == SEED_USER + oldObject.?spec.?seedName.orValue('') && ") +
		unchanged(".metadata.?annotations", ".metadata.?ownerReferences", ".?status.?seedName")}

func unchanged(fields ...string) string {
	for i, field := range fields {
		fields[i] = "object" + field + " == oldObject" + field
	}
	return strings.Join(fields, " && ")
}

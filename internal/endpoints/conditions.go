package endpoints

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

// These CEL expressions pick users. Each may pick more than the rules do, never fewer. GROUPS and USER stand for the
// request's fields, which the two protocols name differently.
const (
	seedClients = "'" + gardener.SeedsGroup + "' in GROUPS || " +
		"GROUPS.exists(e, e.startsWith('system:serviceaccounts:seed-'))"
	shootClients = "'" + gardener.ShootsGroup + "' in GROUPS || " +
		"(GROUPS.exists(e, e == 'system:serviceaccounts:garden' || e.startsWith('system:serviceaccounts:garden-')) && " +
		"USER.contains(':extension-shoot--'))"
	// bootstrappers leaves out kubelets, whose signer issues no other certificate.
	bootstrappers = "request.resource.resource == 'certificatesigningrequests' && " +
		"(USER.startsWith('" + gardener.BootstrapUserPrefix + "') || " +
		"USER.contains(':" + gardener.BootstrapAccountPrefix + "')) && " +
		"object.spec.signerName != 'kubernetes.io/kube-apiserver-client-kubelet'"
)

var (
	inAuthorization = strings.NewReplacer("GROUPS", "request.groups", "USER", "request.user")
	inAdmission     = strings.NewReplacer("GROUPS", "request.userInfo.groups", "USER", "request.userInfo.username")
)

// policyUsers picks those whom the write policy judges.
var policyUsers = usersOnly(seedClients + " || " + shootClients + " || " + bootstrappers)

func usersOnly(users string) registrationv1.MatchCondition {
	return when("clients-only", inAdmission.Replace("has(GROUPS) && ("+users+")"))
}

// when holds if any of the expressions does.
func when(name string, alternatives ...string) registrationv1.MatchCondition {
	return registrationv1.MatchCondition{Name: name, Expression: strings.Join(alternatives, " || ")}
}

// programs holds compiled match conditions, by expression. They are for the commands: an API server evaluates its own.
var programs sync.Map

func program(expression string) cel.Program {
	if known, found := programs.Load(expression); found {
		return known.(cel.Program)
	}
	environment, err := cel.NewEnv(cel.OptionalTypes(), ext.Strings(),
		cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType), cel.Variable("request", cel.DynType))
	utilruntime.Must(err) // the expressions are ours, and the tests compile them all
	checked, issues := environment.Compile(expression)
	utilruntime.Must(issues.Err())
	compiled, err := environment.Program(checked)
	utilruntime.Must(err)
	programs.Store(expression, compiled)
	return compiled
}

// conditionsHold is false only if a condition is. A request on which one fails is thus judged.
func conditionsHold(conditions []registrationv1.MatchCondition, r *admission.Request) bool {
	parsed := func(data []byte) func() any {
		return sync.OnceValue(func() (object any) {
			_ = json.Unmarshal(data, &object) // an absent object is null
			return object
		})
	}
	variables := map[string]any{"object": parsed(r.Object), "oldObject": parsed(r.OldObject), "request": map[string]any{
		"operation": string(r.Operation), "name": r.Name, "namespace": r.Namespace, "subResource": r.SubResource,
		"resource": map[string]any{"group": r.Resource.Group, "resource": r.Resource.Resource},
		"userInfo": map[string]any{"username": r.User, "groups": r.Groups},
	}}
	for _, condition := range conditions {
		if result, _, _ := program(condition.Expression).Eval(variables); result == types.False {
			return false
		}
	}
	return true
}

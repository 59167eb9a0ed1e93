package shootconfig

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/apis/audit/validation"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// AuditPolicy checks audit policies. An unknown or repeated key is refused if strict, and else a warning.
func AuditPolicy(strict bool) rule.Func {
	return document{
		dataKey: "policy", index: state.ShootsByAuditPolicy, shootsNeeded: 1,
		configMap: func(shoot *state.Shoot) string { return shoot.AuditPolicy },
		affected:  func(_, _ *state.Shoot) bool { return false },
		check: func(_ context.Context, _ *rule.Call, text []byte, _ []*state.Shoot) admission.Verdict {
			return checkAuditPolicy(text, strict)
		},
	}.decide
}

func checkAuditPolicy(text []byte, strict bool) admission.Verdict {
	object, _, err := auditDecoder.Decode(text, nil, nil)
	oddKeys, onlyOddKeys := runtime.AsStrictDecodingError(err)
	if err != nil && !onlyOddKeys {
		return invalid(err)
	}
	policy, isPolicy := object.(*audit.Policy)
	if !isPolicy {
		return wrongKind("Policy")
	}
	if errs := validation.ValidatePolicy(policy); len(errs) > 0 {
		return invalid(errs.ToAggregate())
	}
	verdict := admission.Allow(rule.Passed)
	if onlyOddKeys {
		if strict {
			return invalid(err)
		}
		for _, oddKey := range oddKeys.Errors() {
			// A warning travels in a header, which holds one line.
			verdict.Warnings = append(verdict.Warnings, "audit policy: "+strings.Join(strings.Fields(oddKey.Error()), " "))
		}
	}
	return verdict
}

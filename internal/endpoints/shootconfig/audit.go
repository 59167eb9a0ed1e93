package shootconfig

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/apis/audit/validation"

	"example.com/garden-admission/internal/decode"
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
		check: func(ctx context.Context, _ *rule.Call, text []byte, _ []*state.Shoot) admission.Verdict {
			verdict := admission.Allow(rule.Passed)
			if err := decode.Document(ctx, text, func() (err error) {
				verdict.Warnings, err = checkAuditPolicy(text, strict)
				return err
			}); err != nil {
				return invalid(err)
			}
			return verdict
		},
	}.decide
}

func checkAuditPolicy(text []byte, strict bool) (warnings []string, err error) {
	object, _, err := auditDecoder.Decode(text, nil, nil)
	oddKeys, onlyOddKeys := runtime.AsStrictDecodingError(err)
	if err != nil && !onlyOddKeys {
		return nil, err
	}
	policy, err := as[audit.Policy](object)
	if err == nil {
		err = decode.Mistakes(validation.ValidatePolicy(policy))
	}
	switch {
	case err != nil || !onlyOddKeys:
		return nil, err
	case strict:
		return nil, oddKeys
	}
	for _, oddKey := range oddKeys.Errors() {
		warnings = append(warnings, "audit policy: "+strings.Join(strings.Fields(oddKey.Error()), " "))
	}
	return warnings, nil
}

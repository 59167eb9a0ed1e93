// Package secrets holds the rules about Secrets.
package secrets

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/kubeconfig"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

type kubeconfigSecret struct {
	gardener.Header
	Data struct {
		Kubeconfig []byte `json:"kubeconfig"`
	} `json:"data"`
}

// Kubeconfig refuses a kubeconfig that would make Gardener's components run a program, read a file or impersonate.
var Kubeconfig = rule.Typed(gardener.Secrets, func(ctx context.Context, c *rule.Call, secret,
	old *kubeconfigSecret) admission.Verdict {
	if len(secret.Data.Kubeconfig) == 0 {
		return admission.Allow(rule.NotApplicable)
	}
	verdict := checkKubeconfig(ctx, c, secret.Data.Kubeconfig, old.Data.Kubeconfig)
	if !verdict.Allowed && c.IsDeletionStep(ctx) {
		return admission.Allow(rule.DeletionStep)
	}
	if verdict.Reason == rule.UnsafeKubeconfig {
		rule.Rejected.Count(c, "Rejected Kubeconfig")
	}
	return verdict
})

func checkKubeconfig(ctx context.Context, c *rule.Call, text, oldText []byte) admission.Verdict {
	config, err := kubeconfig.Outline(ctx, text)
	if errors.Is(err, decode.ErrBusy) {
		return admission.Deny(http.StatusTooManyRequests, rule.Overloaded, err.Error())
	} else if err != nil {
		reason := rule.InvalidKubeconfig
		if errors.Is(err, decode.ErrLimit) {
			reason = rule.PastLimit
		}
		return admission.Deny(http.StatusBadRequest, reason, "data.kubeconfig cannot be read: "+err.Error())
	}
	if unsafe := kubeconfig.Unsafe(config); len(unsafe) > 0 {
		return RefuseKubeconfig(rule.UnsafeKubeconfig, notSelfContained(unsafe))
	}
	if references := kubeconfig.References(config); len(references) > 0 {
		c.ObjectUnless(bytes.Equal(text, oldText), hardening.KubeconfigReferences, notSelfContained(references))
	}
	return admission.Allow(rule.Passed)
}

func notSelfContained(offences []string) string {
	return "data.kubeconfig must hold its credentials inline and may not impersonate, but " + strings.Join(offences, "; ")
}

// RefuseKubeconfig refuses with a cause on the kubeconfig's field.
func RefuseKubeconfig(reason, message string) admission.Verdict {
	verdict := rule.WithStatusReason(admission.Deny(http.StatusUnprocessableEntity, reason, message))
	verdict.Field = "data.kubeconfig"
	return verdict
}

// ReferencedKubeconfig keeps a kubeconfig from being emptied while Shoots refer to its Secret.
var ReferencedKubeconfig = rule.Typed(gardener.Secrets, func(_ context.Context, c *rule.Call, secret,
	old *kubeconfigSecret) admission.Verdict {
	if c.Operation != admissionv1.Update || len(secret.Data.Kubeconfig) > 0 {
		return admission.Allow(rule.NotApplicable)
	}
	var names []string
	for _, shoot := range c.Garden.ShootsNaming(state.ShootsByKubeconfig, c.Key(), state.All) {
		names = append(names, shoot.Name)
	}
	if len(names) == 0 || len(old.Data.Kubeconfig) == 0 {
		return rule.NewerUnless(len(names) == 0, admission.Allow(rule.Passed))
	}
	slices.Sort(names)
	return rule.Forbid(rule.KubeconfigInUse, "data.kubeconfig may not be empty while these Shoots refer to the Secret: "+
		strings.Join(names, ", "))
})

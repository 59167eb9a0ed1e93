package secrets

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// ProviderLabels labels credentials with the provider types of their bindings, so that providers' webhooks see them.
func ProviderLabels(_ context.Context, c *rule.Call) admission.Verdict {
	resource := c.Known()
	if resource != gardener.Secrets && resource != gardener.InternalSecrets {
		return admission.Deny(http.StatusBadRequest, rule.WrongRequest,
			"only secrets and internalsecrets get provider labels")
	}
	if c.Operation == admissionv1.Delete {
		return admission.Allow(rule.NotApplicable)
	}
	var secret struct {
		gardener.Header
		Metadata struct {
			gardener.Key
			Labels map[string]string `json:"labels"`
		} `json:"metadata"`
	}
	if err := rule.Decode("object", c.Object, resource, &secret); err != nil {
		return rule.Malformed(err)
	}
	wanted := map[string]string{}
	for _, label := range c.Garden.ProviderLabels(resource, secret.Metadata.Key) {
		wanted[label] = "true"
	}
	if len(wanted) == 0 {
		return admission.Allow(rule.NotApplicable)
	}
	steps := labelPatch(secret.Metadata.Labels, wanted)
	if len(steps) == 0 {
		return admission.Allow(rule.Passed)
	}
	verdict := admission.Allow(rule.Patched)
	verdict.Patch, _ = json.Marshal(steps) // strings always encode
	return verdict
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func labelPatch(labels, wanted map[string]string) []patchStep {
	if len(labels) == 0 {
		return []patchStep{{"add", "/metadata/labels", wanted}}
	}
	var steps []patchStep
	step := func(op, label string, value any) {
		steps = append(steps, patchStep{op, "/metadata/labels/" + pointerEscaper.Replace(label), value})
	}
	for _, label := range slices.Sorted(maps.Keys(wanted)) {
		if value, present := labels[label]; !present {
			step("add", label, wanted[label])
		} else if value != wanted[label] {
			step("replace", label, wanted[label])
		}
	}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if strings.HasPrefix(label, gardener.ProviderLabelPrefix) && wanted[label] == "" {
			step("remove", label, nil)
		}
	}
	return steps
}

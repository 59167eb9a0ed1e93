package engine

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/install/object"
)

func healthy(_ context.Context, live *object.Object) (string, error) {
	if live == nil {
		return "does not exist", nil
	}
	switch live.GetKind() {
	case "Deployment":
		observed, _, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration")
		if observed < live.GetGeneration() {
			return fmt.Sprintf("generation %d is not observed yet", live.GetGeneration()), nil
		}
		return unmet(live, "Available"), nil
	case "APIService":
		return unmet(live, "Available"), nil
	case "CustomResourceDefinition":
		return unmet(live, "Established"), nil
	}
	return "", nil
}

// unmet describes a condition that is not True.
func unmet(live *object.Object, name string) string {
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	for _, entry := range conditions {
		condition, _ := entry.(object.Fields)
		if condition["type"] != name {
			continue
		}
		if condition["status"] == "True" {
			return ""
		}
		reason, _ := condition["reason"].(string)
		message, _ := condition["message"].(string)
		return fmt.Sprintf("condition %s is %v%s", name, condition["status"], explained(reason, message))
	}
	return "condition " + name + " is not reported yet"
}

// explained puts a colon before each part that is not empty.
func explained(parts ...string) (text string) {
	for _, part := range parts {
		if part != "" {
			text += ": " + part
		}
	}
	return text
}

func gone(_ context.Context, live *object.Object) (string, error) {
	if live == nil {
		return "", nil
	}
	finalizers, _, _ := unstructured.NestedStringSlice(live.Object, "spec", "finalizers")
	if finalizers = append(finalizers, live.GetFinalizers()...); len(finalizers) > 0 {
		return "still exists, with finalizers " + strings.Join(finalizers, ", "), nil
	}
	return "still exists", nil
}

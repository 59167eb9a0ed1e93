package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/install/object"
)

func healthy(_ context.Context, live *object.Object) (string, error) {
	if live == nil {
		return "does not exist", nil
	}
	switch live.GetKind() {
	case "Deployment":
		if observed, _, _ := unstructured.NestedInt64(live.Object, "status",
			"observedGeneration"); observed < live.GetGeneration() {
			return fmt.Sprintf("generation %d is not observed yet, so condition Available does not count", live.GetGeneration()),
				nil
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
		description := fmt.Sprintf("condition %s is %v", name, condition["status"])
		for _, key := range []string{"reason", "message"} {
			if text, _ := condition[key].(string); text != "" {
				description += ": " + text
			}
		}
		return description
	}
	return "condition " + name + " is not reported yet"
}

// rolledOut counts only a rollout of the set's own configuration, and not a rollback or another run's.
func (c *Cluster) rolledOut(set Set) check {
	return func(ctx context.Context, live *object.Object) (string, error) {
		if obstacle, err := healthy(ctx, live); obstacle != "" || live.GetKind() != "Deployment" {
			return obstacle, err
		}
		deployment, err := object.As[appsv1.Deployment](live)
		if err != nil {
			return "", err
		}
		applied, err := object.As[appsv1.Deployment](set.Objects[slices.Index(object.Refs(set.Objects), object.RefOf(live))])
		if err != nil {
			return "", err
		}
		if missing := without(mounted(applied), mounted(deployment)); len(missing) > 0 {
			return fmt.Sprintf("someone else has changed it, so that it does not mount %s; apply again", missing[0]), nil
		}
		return c.oldPods(ctx, deployment)
	}
}

func mounted(deployment *appsv1.Deployment) []object.Ref {
	var refs []object.Ref
	for _, volume := range deployment.Spec.Template.Spec.Volumes {
		switch {
		case volume.Secret != nil:
			refs = append(refs, object.Ref{APIVersion: "v1", Kind: "Secret", Name: volume.Secret.SecretName})
		case volume.ConfigMap != nil:
			refs = append(refs, object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: volume.ConfigMap.Name})
		}
	}
	return refs
}

func (c *Cluster) oldPods(ctx context.Context, deployment *appsv1.Deployment) (string, error) {
	wanted, status := *deployment.Spec.Replicas, deployment.Status
	if status.UpdatedReplicas < wanted {
		return fmt.Sprintf("%d of %d replicas are updated", status.UpdatedReplicas, wanted), nil
	}
	if old := status.Replicas - status.UpdatedReplicas; old > 0 {
		return fmt.Sprintf("old pods left: %d", old), nil
	}
	// The status leaves out pods that are shutting down, which still serve requests.
	pods, err := List[corev1.Pod](ctx, c, object.Ref{APIVersion: "v1", Kind: "Pod", Namespace: deployment.Namespace},
		metav1.FormatLabelSelector(deployment.Spec.Selector))
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			return "old pod " + pod.Name + " is still shutting down", nil
		}
	}
	if len(pods) > int(wanted) {
		return fmt.Sprintf("%d pods exist for %d replicas", len(pods), wanted), nil
	}
	return "", err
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

package engine

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/object"
)

// rolledOut checks health, and that all of a Deployment's pods are new and available. The condition Available is not
// enough: it is also true with old pods, or with no pod if maxUnavailable is 1.
func (c *Cluster) rolledOut(set Set) check {
	return func(ctx context.Context, live *object.Object) (string, error) {
		obstacle, err := healthy(ctx, live)
		if live == nil || live.GetKind() != "Deployment" {
			return obstacle, err
		}
		deployment, err := object.As[appsv1.Deployment](live)
		if err != nil {
			return "", err
		}
		pods, err := List[corev1.Pod](ctx, c, object.NewRef("v1", "Pod", deployment.Namespace, ""),
			metav1.FormatLabelSelector(deployment.Spec.Selector))
		if err != nil {
			return "", err
		}
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		})
		if obstacle == "" {
			obstacle = rolloutObstacle(deployment, pods)
		}
		if obstacle != "" {
			return obstacle + cause(deployment, pods), nil
		}
		return "", c.checkStillApplied(ctx, set, deployment, object.RefOf(live))
	}
}

func rolloutObstacle(deployment *appsv1.Deployment, pods []*corev1.Pod) string {
	wanted, status := *deployment.Spec.Replicas, deployment.Status
	// The status leaves out pods that are shutting down, which still serve requests.
	leaving := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	switch {
	case wanted == 0:
		return "it is scaled to 0 replicas"
	case status.UpdatedReplicas < wanted:
		return fmt.Sprintf("%d of %d replicas are updated", status.UpdatedReplicas, wanted)
	case status.Replicas > status.UpdatedReplicas:
		return fmt.Sprintf("old pods left: %d", status.Replicas-status.UpdatedReplicas)
	case status.AvailableReplicas < wanted:
		return fmt.Sprintf("%d of %d replicas are available", status.AvailableReplicas, wanted)
	case leaving >= 0:
		return "old pod " + pods[leaving].Name + " is still shutting down"
	case len(pods) > int(wanted):
		return fmt.Sprintf("%d pods exist for %d replicas", len(pods), wanted)
	}
	return ""
}

// cause says why a pod cannot be created, or else what is wrong with the newest unready pod.
func cause(deployment *appsv1.Deployment, pods []*corev1.Pod) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return "; a pod cannot be created" + explained(condition.Reason, condition.Message)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, pod := range pods {
		if problem := podProblem(pod); problem != "" && pod.DeletionTimestamp == nil {
			return "; pod " + pod.Name + " " + problem
		}
	}
	return ""
}

// podProblem omits a terminated container's message, which can quote its log.
func podProblem(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			problem := "waits for container " + container.Name + explained(waiting.Reason, waiting.Message)
			if last := container.LastTerminationState.Terminated; last != nil {
				problem += fmt.Sprintf(" (last exit code %d%s)", last.ExitCode, explained(last.Reason))
			}
			return problem
		}
	}
	for _, required := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReady} {
		for _, c := range pod.Status.Conditions {
			if c.Type == required && c.Status != corev1.ConditionTrue {
				return fmt.Sprintf("has condition %s %s%s", required, c.Status, explained(c.Reason, c.Message))
			}
		}
	}
	return ""
}

// checkStillApplied fails if a rollback or another run has replaced this run's pod template. It compares with a dry
// run, which includes the API server's defaults and webhooks' changes.
func (c *Cluster) checkStillApplied(ctx context.Context, set Set, live *appsv1.Deployment, ref object.Ref) error {
	result, err := c.DryRun(ctx, set.Owned(set.Objects[slices.Index(object.Refs(set.Objects), ref)]))
	if err != nil {
		return err
	}
	applied, err := object.As[appsv1.Deployment](result)
	if err == nil && !reflect.DeepEqual(applied.Spec.Template.Spec, live.Spec.Template.Spec) {
		return fmt.Errorf("%s: someone else has changed it: %w", ref, ErrConcurrent)
	}
	return err
}

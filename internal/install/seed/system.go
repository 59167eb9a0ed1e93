package seed

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"example.com/garden-admission/internal/install/object"
)

const excessCapacityClass = "gardener-reserve-excess-capacity"

// system returns the priority classes, and pods that hold room on nodes until a shoot needs it.
func (v *Values) system(pauseImage string) []*object.Object {
	class := func(name string, value int) *object.Object {
		return object.From(&schedulingv1.PriorityClass{ObjectMeta: object.Meta("", name, nil), Value: int32(value)})
	}
	objects := []*object.Object{class("gardener-system-critical", 999998950), class(excessCapacityClass, -5)}
	for n := 100; n <= 900; n += 100 {
		objects = append(objects, class("gardener-system-"+strconv.Itoa(n), 999998000+n))
	}
	if !on(v.Switches.ExcessCapacity) {
		return objects
	}
	const name = "reserve-excess-capacity"
	labels, room := object.Labels{"app": "kubernetes", "role": name}, object.Resources("2", "6Gi")
	metadata := object.Meta(v.Namespace, name, labels)
	// Its pods are meant to be evicted.
	metadata.Annotations = object.Labels{object.SkipHealthCheck: "true"}
	deployment := object.Deployment(metadata, labels, labels, corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(5)),
		PriorityClassName:             excessCapacityClass,
		Containers: []corev1.Container{{
			Name:      "pause-container",
			Image:     pauseImage,
			Resources: corev1.ResourceRequirements{Requests: room, Limits: room},
		}},
	})
	deployment.Spec.Replicas = new(int32(max(len(v.Zones), 2)))
	return append(objects, object.From(deployment))
}

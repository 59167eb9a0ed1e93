package seed

import (
	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

const stateMetricsName = "kube-state-metrics"

func kubeStateMetrics(namespace, image string) []*object.Object {
	const role, observe = "gardener.cloud:monitoring:kube-state-metrics-seed", "list watch"
	labels := object.Labels{"component": stateMetricsName, "type": "seed"}
	metadata := object.Meta(namespace, stateMetricsName, labels)
	account := object.Account(metadata)
	return []*object.Object{
		account.ServiceAccount(),
		account.ClusterRole(role,
			object.Rule("",
				"nodes pods services resourcequotas replicationcontrollers limitranges persistentvolumeclaims namespaces", observe),
			object.Rule("apps", "daemonsets deployments replicasets statefulsets", observe),
			object.Rule("batch", "cronjobs jobs", observe),
			object.Rule("autoscaling", "horizontalpodautoscalers", observe),
			object.Rule("autoscaling.k8s.io", "verticalpodautoscalers", object.Read),
		),
		account.ClusterRoleBinding(role, role),
		object.From(object.Service(metadata, labels, object.ServicePort("metrics", 80, 8080))),
		stateMetricsDeployment(namespace, image, labels),
		object.VPA(object.Meta(namespace, stateMetricsName+"-vpa", labels), stateMetricsName, "Auto",
			object.Fields{"containerName": "*", "controlledValues": "RequestsOnly",
				"minAllowed": object.Resources("10m", "32Mi")}),
	}
}

func stateMetricsDeployment(namespace, image string, selector object.Labels) *object.Object {
	labels := object.Merge(selector, object.Labels{"role": "monitoring"})
	liveness := corev1.Probe{ProbeHandler: object.HTTPGet(corev1.URISchemeHTTP, 8080, "/healthz"), InitialDelaySeconds: 5,
		TimeoutSeconds: 5}
	readiness := liveness
	readiness.PeriodSeconds = 30
	podLabels := object.Merge(labels, object.Allowed("to-dns", "from-prometheus", "to-seed-apiserver"))
	deployment := object.Deployment(object.Meta(namespace, stateMetricsName, labels), selector, podLabels, corev1.PodSpec{
		ServiceAccountName:           stateMetricsName,
		AutomountServiceAccountToken: new(true),
		PriorityClassName:            "gardener-system-600",
		Containers: []corev1.Container{{
			Name:  stateMetricsName,
			Image: image,
			Args: []string{
				"--port=8080",
				"--telemetry-port=8081",
				"--resources=deployments,pods,statefulsets,nodes,horizontalpodautoscalers," +
					"persistentvolumeclaims,replicasets,namespaces",
				"--metric-labels-allowlist=nodes=[*]",
				"--metric-annotations-allowlist=namespaces=[shoot.gardener.cloud/uid]",
			},
			Ports:          []corev1.ContainerPort{object.ContainerPort("metrics", 8080)},
			Resources:      corev1.ResourceRequirements{Requests: object.Resources("10m", "32Mi")},
			LivenessProbe:  &liveness,
			ReadinessProbe: &readiness,
		}},
	})
	deployment.Spec.Strategy = object.RollingUpdate("", "1")
	return object.From(deployment)
}

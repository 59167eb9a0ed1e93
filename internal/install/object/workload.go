package object

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Keys that Gardener's controllers and webhooks act on.
const (
	HighAvailability = "high-availability-config.resources.gardener.cloud/"
	SkipHealthCheck  = "resources.gardener.cloud/skip-health-check"
)

// Allowed labels a pod for the named network policies, such as to-dns.
func Allowed(traffic ...string) Labels {
	labels := Labels{}
	for _, name := range traffic {
		labels["networking.gardener.cloud/"+name] = "allowed"
	}
	return labels
}

func Selector(labels Labels) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: labels}
}

// Resources lists CPU and memory. An empty amount is left out.
func Resources(cpu, memory string) corev1.ResourceList {
	list := corev1.ResourceList{}
	if cpu != "" {
		list[corev1.ResourceCPU] = resource.MustParse(cpu)
	}
	if memory != "" {
		list[corev1.ResourceMemory] = resource.MustParse(memory)
	}
	return list
}

// RollingUpdate takes counts or percentages. An empty maxSurge leaves Kubernetes' default.
func RollingUpdate(maxSurge, maxUnavailable string) appsv1.DeploymentStrategy {
	limits := &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.Parse(maxUnavailable))}
	if maxSurge != "" {
		limits.MaxSurge = new(intstr.Parse(maxSurge))
	}
	return appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: limits}
}

func HTTPGet(scheme corev1.URIScheme, port int32, path string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Scheme: scheme, Port: intstr.FromInt32(port), Path: path}}
}

func ContainerPort(name string, port int32) corev1.ContainerPort {
	return corev1.ContainerPort{Name: name, ContainerPort: port, Protocol: corev1.ProtocolTCP}
}

func ServicePort(name string, port, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: port, TargetPort: intstr.FromInt32(target), Protocol: corev1.ProtocolTCP}
}

// Service is one inside the cluster.
func Service(metadata metav1.ObjectMeta, selector Labels, ports ...corev1.ServicePort) *corev1.Service {
	spec := corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: selector, Ports: ports}
	return &corev1.Service{ObjectMeta: metadata, Spec: spec}
}

// Deployment has one replica of a pod with one container, whose image is pulled only if it is absent.
func Deployment(metadata metav1.ObjectMeta, selector, podLabels Labels, pod corev1.PodSpec) *appsv1.Deployment {
	pod.Containers[0].ImagePullPolicy = corev1.PullIfNotPresent
	return &appsv1.Deployment{ObjectMeta: metadata, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(1)), RevisionHistoryLimit: new(int32(2)), Selector: Selector(selector),
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}, Spec: pod},
	}}
}

// Mount adds a volume to the pod and mounts it in the first container, read-only unless it is an empty directory.
func Mount(pod *corev1.PodSpec, name, path string, source corev1.VolumeSource) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	container := &pod.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path,
		ReadOnly: source.EmptyDir == nil})
}

// ConfigMapVolume holds every key of the ConfigMap.
func ConfigMapVolume(name string) corev1.VolumeSource {
	reference := corev1.LocalObjectReference{Name: name}
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: reference}}
}

// OneAtATime is a PodDisruptionBudget under which one of the selected pods may be down.
func OneAtATime(metadata metav1.ObjectMeta, selector Labels) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metadata,
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: Selector(selector), MaxUnavailable: new(intstr.FromInt32(1))},
	}
}

// VPAKind is optional on a cluster: without its CRD, such objects are skipped.
const VPAKind = "VerticalPodAutoscaler"

func VPA(metadata metav1.ObjectMeta, deployment, mode string, containerPolicies ...Fields) *Object {
	return Custom("autoscaling.k8s.io/v1", VPAKind, metadata, Fields{
		"targetRef":      DeploymentReference(deployment),
		"updatePolicy":   Fields{"updateMode": mode},
		"resourcePolicy": Fields{"containerPolicies": containerPolicies},
	})
}

// DeploymentReference is how autoscalers name their target.
func DeploymentReference(name string) Fields {
	return Fields{"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
}

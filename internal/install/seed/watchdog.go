package seed

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/object"
)

// watchdog is one instance of dependency-watchdog v0.8. Its v1 has other commands, rights and configuration.
type watchdog struct {
	name, lease      string
	subcommand, args []string
	traffic          []string
	minMemory        string
	rules            []rbacv1.PolicyRule
	config           object.Fields
}

// endpointWatchdog restarts crashed dependants when the service that they need returns.
func endpointWatchdog() watchdog {
	dependants := func(operator metav1.LabelSelectorOperator, roles ...string) object.Fields {
		return object.Fields{"dependantPods": []object.Fields{{
			"name": "controlplane",
			"selector": metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "gardener.cloud/role", Operator: metav1.LabelSelectorOpIn, Values: []string{"controlplane"}},
				{Key: "role", Operator: operator, Values: roles},
			}},
		}}}
	}
	return watchdog{
		name:      "dependency-watchdog-endpoint",
		lease:     "dependency-watchdog",
		args:      []string{"--watch-duration=5m"},
		minMemory: "25Mi",
		rules:     []rbacv1.PolicyRule{object.Rule("", "endpoints pods", object.Read), object.Rule("", "pods", "delete")},
		config: object.Fields{"services": object.Fields{
			"etcd-main-client": dependants(metav1.LabelSelectorOpIn, "apiserver"),
			"kube-apiserver":   dependants(metav1.LabelSelectorOpNotIn, "main", "apiserver"),
		}},
	}
}

// probeWatchdog scales a shoot's controllers down while its API server cannot be reached from outside.
func probeWatchdog() watchdog {
	const secretPrefix = "shoot-access-dependency-watchdog-"
	controllers, machines := object.DeploymentReference("kube-controller-manager"),
		object.DeploymentReference("machine-controller-manager")
	return watchdog{
		name:       "dependency-watchdog-probe",
		lease:      "dependency-watchdog-probe",
		subcommand: []string{"probe"},
		args:       []string{"--qps=20.0", "--burst=100", "--v=4"},
		traffic:    []string{"to-all-shoot-apiservers", "to-public-networks", "to-private-networks"},
		minMemory:  "50Mi",
		rules: []rbacv1.PolicyRule{
			object.Rule("", "namespaces secrets", object.Read),
			object.Rule("extensions.gardener.cloud", "clusters", object.Read),
			object.Rule("apps", "deployments deployments/scale", object.Read+" update"),
		},
		config: object.Fields{"probes": []object.Fields{{
			"name": "shoot-kube-apiserver",
			"probe": object.Fields{
				"periodSeconds": 30,
				"external":      object.Fields{"kubeconfigSecretName": secretPrefix + "external-probe"},
				"internal":      object.Fields{"kubeconfigSecretName": secretPrefix + "internal-probe"},
			},
			"dependantScales": []object.Fields{
				{"scaleRef": controllers, "scaleUpDelaySeconds": 120},
				{"scaleRef": machines, "scaleUpDelaySeconds": 60, "scaleRefDependsOn": []object.Fields{controllers}},
				{"scaleRef": object.DeploymentReference("cluster-autoscaler"), "scaleRefDependsOn": []object.Fields{machines}},
			},
		}}},
	}
}

const (
	watchdogConfigFolder = "/etc/dependency-watchdog/config"
	watchdogConfigKey    = "dep-config.yaml"
)

func (w watchdog) objects(namespace, image string) []*object.Object {
	labels := object.Labels{"app": w.name}
	metadata := object.Meta(namespace, w.name, labels)
	account, prefix := object.Account(metadata), "gardener.cloud:"+w.name
	clusterRole, role := prefix+":cluster-role", prefix+":role"
	config := object.ContentNamedConfigMap(namespace, w.name+"-config", labels,
		map[string]string{watchdogConfigKey: object.YAML(w.config)})
	return []*object.Object{
		account.ServiceAccount(),
		account.ClusterRole(clusterRole, append(w.rules,
			object.Rule("coordination.k8s.io", "leases", "create"),
			object.Rule("coordination.k8s.io", "leases", "get watch update", w.lease),
		)...),
		account.ClusterRoleBinding(clusterRole+"-binding", clusterRole),
		account.Role(role, object.Rule("", "endpoints events", "create get update patch")),
		account.RoleBinding(role+"-binding", role),
		config,
		w.deployment(namespace, image, config.GetName(), labels),
		object.From(object.OneAtATime(metadata, labels)),
		object.VPA(object.Meta(namespace, w.name+"-vpa", labels), w.name, "Auto",
			object.Fields{"containerName": "*", "minAllowed": object.Resources("25m", w.minMemory)}),
	}
}

func (w watchdog) deployment(namespace, image, configName string, selector object.Labels) *object.Object {
	pod := corev1.PodSpec{
		ServiceAccountName:            w.name,
		AutomountServiceAccountToken:  new(true),
		PriorityClassName:             "gardener-system-800",
		TerminationGracePeriodSeconds: new(int64(5)),
		Containers: []corev1.Container{{
			Name:    "dependency-watchdog",
			Image:   image,
			Command: []string{"/usr/local/bin/dependency-watchdog"},
			Args: slices.Concat(w.subcommand, []string{"--config-file=" + watchdogConfigFolder + "/" +
				watchdogConfigKey, "--deployed-namespace=" + namespace}, w.args),
			Ports: []corev1.ContainerPort{object.ContainerPort("metrics", 9643)},
			Resources: corev1.ResourceRequirements{Requests: object.Resources("200m", "256Mi"),
				Limits: object.Resources("", "512Mi")},
		}},
	}
	object.Mount(&pod, "config", watchdogConfigFolder, object.ConfigMapVolume(configName))
	labels := object.Merge(selector, object.Labels{object.HighAvailability + "type": "controller"})
	podLabels := object.Merge(selector, object.Allowed("to-dns", "to-seed-apiserver"), object.Allowed(w.traffic...))
	return object.From(object.Deployment(object.Meta(namespace, w.name, labels), selector, podLabels, pod))
}

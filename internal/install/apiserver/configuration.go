package apiserver

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

const (
	configAPIVersion  = "apiserver.config.k8s.io/v1"
	webhookConfigKind = "WebhookAdmissionConfiguration"

	encryptionConfigName = name + "-etcd-encryption-configuration"
	encryptionConfigKey  = "encryption-configuration.yaml"
	admissionConfigKey   = "admission-configuration.yaml"
	auditPolicyKey       = "audit-policy.yaml"
	auditKubeconfigKey   = "kubeconfig.yaml"

	admissionKubeconfigsName  = name + "-admission-kubeconfigs"
	admissionFolder           = "/etc/kubernetes/admission"
	admissionKubeconfigFolder = "/etc/kubernetes/admission-kubeconfigs"
)

// configuration is what the pods mount by content name.
type configuration struct {
	server, encryption, admission, admissionKubeconfigs, auditPolicy *object.Object
	// auditWebhook is nil without a kubeconfig for it.
	auditWebhook *object.Object
}

func (c configuration) objects() []*object.Object {
	all := []*object.Object{c.server, c.encryption, c.admission, c.admissionKubeconfigs, c.auditPolicy, c.auditWebhook}
	return slices.DeleteFunc(all, func(o *object.Object) bool { return o == nil })
}

func (v *Values) configuration(f facts) configuration {
	files, kubeconfigs := v.admissionFiles()
	c := configuration{
		server: v.serverSecret(f.serverCertificate),
		encryption: object.ContentNamedSecret(v.Namespace, encryptionConfigName,
			object.Merge(labels(), object.Labels{"role": encryptionConfigName}),
			map[string][]byte{encryptionConfigKey: f.encryptionConfiguration}),
		admission:            object.ContentNamedConfigMap(v.Namespace, name+"-admission-config", labels(), files),
		admissionKubeconfigs: object.ContentNamedSecret(v.Namespace, admissionKubeconfigsName, labels(), kubeconfigs),
		auditPolicy: object.ContentNamedConfigMap(v.Namespace, name+"-audit-policy-config", labels(),
			map[string]string{auditPolicyKey: object.YAML(v.Audit.Policy)}),
	}
	if kubeconfig := v.Audit.Webhook.kubeconfig; kubeconfig != nil {
		c.auditWebhook = object.ContentNamedSecret(v.Namespace, name+"-audit-webhook-kubeconfig", labels(),
			map[string][]byte{auditKubeconfigKey: kubeconfig})
	}
	return c
}

func (v *Values) serverSecret(certificate keyPair) *object.Object {
	return object.ContentNamedSecret(v.Namespace, name, labels(),
		map[string][]byte{corev1.TLSCertKey: certificate.certificate, corev1.TLSPrivateKeyKey: certificate.key})
}

func (v *Values) admissionFiles() (files map[string]string, kubeconfigs map[string][]byte) {
	files, kubeconfigs = map[string]string{}, map[string][]byte{}
	listed := []object.Fields{}
	for _, plugin := range v.Admission.Enabled {
		stem, kubeconfigPath := strings.ToLower(plugin.Name), ""
		if plugin.kubeconfig != nil {
			kubeconfigs[stem+"-kubeconfig.yaml"] = plugin.kubeconfig
			kubeconfigPath = admissionKubeconfigFolder + "/" + stem + "-kubeconfig.yaml"
		}
		if config := plugin.effectiveConfig(kubeconfigPath); len(config) > 0 {
			files[stem+".yaml"] = object.YAML(config)
			listed = append(listed, object.Fields{"name": plugin.Name, "path": admissionFolder + "/" + stem + ".yaml"})
		}
	}
	files[admissionConfigKey] = object.YAML(object.Fields{"apiVersion": configAPIVersion, "kind": "AdmissionConfiguration",
		"plugins": listed})
	return files, kubeconfigs
}

func (p Plugin) callsWebhooks() bool {
	return p.Name == "ValidatingAdmissionWebhook" || p.Name == "MutatingAdmissionWebhook"
}

// effectiveConfig never lets a webhook plugin read a kubeconfig other than its own.
func (p Plugin) effectiveConfig(kubeconfigPath string) object.Fields {
	if !p.callsWebhooks() || len(p.Config) == 0 && kubeconfigPath == "" {
		return p.Config
	}
	config := object.Fields{"apiVersion": configAPIVersion, "kind": webhookConfigKind}
	maps.Copy(config, p.Config)
	config["kubeConfigFile"] = kubeconfigPath
	return config
}

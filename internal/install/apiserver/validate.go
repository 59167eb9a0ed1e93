package apiserver

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	auditvalidation "k8s.io/apiserver/pkg/apis/audit/validation"

	"example.com/garden-admission/internal/decode/kubeconfig"
	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/install/images"
	"example.com/garden-admission/internal/install/input"
)

const mostPlugins = 100

var (
	gardenerVersionPattern = regexp.MustCompile(`^v1\.\d{1,3}\.\d{1,4}(-[-.\w]{1,100})?$`)
	identifierPattern      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,127}$`)
	resourcePattern        = regexp.MustCompile(`^[a-z0-9]+(\.[a-z0-9][-a-z0-9]*)*$`)
)

// Complete fills in defaults, reads the kubeconfigs and returns every fault. The values of resources and egress
// are left to the API server, which checks them in the dry run.
func (v *Values) Complete(folder string) field.ErrorList {
	v.setDefaults()
	var faults input.Faults
	v.checkInstallation(&faults)
	v.checkEtcd(&faults)
	v.checkFlags(&faults)
	v.completeAdmission(&faults, folder)
	v.completeAudit(&faults, folder)
	return field.ErrorList(faults.Faults)
}

func (v *Values) checkInstallation(faults *input.Faults) {
	faults.Namespace(field.NewPath("namespace"), v.Namespace)
	if path := field.NewPath("clusterIdentity"); faults.Require(strings.TrimSpace(v.ClusterIdentity) != "", path, "") {
		faults.Check(!strings.ContainsFunc(v.ClusterIdentity, unicode.IsControl), path, v.ClusterIdentity,
			"must be one line of text")
	}
	faults.KubernetesVersion(field.NewPath("runtimeKubernetesVersion"), v.RuntimeKubernetesVersion)
	faults.KubernetesVersion(field.NewPath("virtualKubernetesVersion"), v.VirtualKubernetesVersion)
	v.Images.Check(faults, field.NewPath("images"), images.APIServer)
	path := field.NewPath("gardenerVersion")
	if _, err := v.image(); err != nil && v.GardenerVersion == "" {
		faults.Add(field.Required(path, err.Error()))
	} else if gardenerVersionPattern.MatchString(v.GardenerVersion) {
		faults.Check(input.Version(v.GardenerVersion).Minor() >= 142, path, v.GardenerVersion,
			"must be v1.142.0 or later: earlier releases need settings.gardener.cloud, which is not registered")
	} else if v.GardenerVersion != "" {
		faults.Matches(path, v.GardenerVersion, gardenerVersionPattern, "v1.150.0")
	}
	atLeast(faults, field.NewPath("replicas"), v.Replicas, 1)
	checkLifetime(faults, field.NewPath("accessTokenLifetime"), v.AccessTokenLifetime)
}

func (v *Values) checkEtcd(faults *input.Faults) {
	path := field.NewPath("etcdServers")
	faults.Require(len(v.EtcdServers) > 0, path, "list at least one, or leave the key out")
	for i, server := range v.EtcdServers {
		checkURL(faults, path.Index(i), server, "https", "http")
		faults.Check(strings.HasPrefix(server, "https:") == v.etcdUsesTLS(), path.Index(i), field.OmitValueType{},
			"must have the scheme of the first server")
	}

	path = field.NewPath("encryption")
	faults.Require(len(v.Encryption.Resources) > 0, path.Child("resources"), "list at least one, or leave the key out")
	seen := map[string]bool{}
	for i, resource := range v.Encryption.Resources {
		faults.Check(slices.Contains(storedResources, resource), path.Child("resources").Index(i), resource,
			"must be one of Gardener's resources, such as shoots.core.gardener.cloud"+
				spelling.Suggest(resource, storedResources))
		faults.Unique(path.Child("resources").Index(i), resource, seen)
	}
	generation, retired := *v.Encryption.KeyGeneration, *v.Encryption.RetireKeysBefore
	atLeast(faults, path.Child("keyGeneration"), &generation, 1)
	faults.Check(1 <= retired && retired <= max(generation, 1), path.Child("retireKeysBefore"), retired,
		"must be between 1 and keyGeneration")
}

func (v *Values) checkFlags(faults *input.Faults) {
	logging := field.NewPath("logging")
	faults.OneOf(logging.Child("level"), v.Logging.Level, "info", "debug", "error")
	faults.OneOf(logging.Child("format"), v.Logging.Format, "json", "text")
	atLeast(faults, logging.Child("verbosity"), v.Logging.Verbosity, 0)
	atLeast(faults, logging.Child("httpAccessVerbosity"), v.Logging.HTTPAccessVerbosity, 0)
	atLeast(faults, field.NewPath("maxRequestsInflight"), v.MaxRequestsInflight, 0)
	atLeast(faults, field.NewPath("maxMutatingRequestsInflight"), v.MaxMutatingRequestsInflight, 0)
	checkLifetime(faults, field.NewPath("shootAdminKubeconfigMaxExpiration"), v.ShootAdminKubeconfigMaxExpiration)
	if v.WorkloadIdentityIssuer != "" {
		checkURL(faults, field.NewPath("workloadIdentityIssuer"), v.WorkloadIdentityIssuer, "https")
	}
	if chance := v.GoawayChance; chance != nil {
		faults.Check(0 <= *chance && *chance <= 0.02, field.NewPath("goawayChance"), *chance, "must be between 0 and 0.02")
	}
	for gate, enabled := range v.FeatureGates {
		path := field.NewPath("featureGates").Key(gate)
		faults.Matches(path, gate, identifierPattern, "SomeFeature")
		faults.Check(enabled != nil, path, enabled, "must be true or false")
	}
	for resource, size := range v.WatchCacheSizes {
		path := field.NewPath("watchCacheSizes").Key(resource)
		faults.Matches(path, resource, resourcePattern, "shoots.core.gardener.cloud")
		faults.Check(size != nil && *size >= 0, path, size, "must be a number, at least 0")
	}
}

func (v *Values) completeAdmission(faults *input.Faults, folder string) {
	// The limit bounds how many files are read.
	if count := len(v.Admission.Enabled); count > mostPlugins {
		faults.Add(field.TooMany(field.NewPath("admission", "enabled"), count, mostPlugins))
		return
	}
	// Names must differ in lower case, since they become file names. That also stops a plugin from being on and off.
	seen := map[string]bool{}
	checkName := func(path *field.Path, name string) {
		faults.Matches(path, name, identifierPattern, "ShootValidator")
		faults.Unique(path, strings.ToLower(name), seen)
	}
	for i := range v.Admission.Enabled {
		plugin, path := &v.Admission.Enabled[i], field.NewPath("admission", "enabled").Index(i)
		checkName(path.Child("name"), plugin.Name)
		plugin.kubeconfig = readKubeconfig(faults, path.Child("kubeconfigFile"), folder, plugin.KubeconfigFile)
		if plugin.callsWebhooks() && len(plugin.Config) > 0 {
			kind, _ := plugin.Config["kind"].(string)
			apiVersion, _ := plugin.Config["apiVersion"].(string)
			faults.Check(apiVersion == configAPIVersion && kind == webhookConfigKind ||
				apiVersion == configAPIVersion+"alpha1" && kind == "WebhookAdmission",
				path.Child("config"), apiVersion+" "+kind, "must be a "+webhookConfigKind+" of "+configAPIVersion)
		}
	}
	for i, name := range v.Admission.Disabled {
		checkName(field.NewPath("admission", "disabled").Index(i), name)
	}
}

func (v *Values) completeAudit(faults *input.Faults, folder string) {
	path, policy := field.NewPath("audit", "policy"), v.Audit.Policy
	faults.OneOf(path.Child("apiVersion"), policy.APIVersion, auditv1.SchemeGroupVersion.String())
	faults.OneOf(path.Child("kind"), policy.Kind, "Policy")
	faults.Require(len(policy.Rules) > 0, path.Child("rules"), "the server refuses a policy without rules")
	var internal audit.Policy
	if err := auditv1.Convert_v1_Policy_To_audit_Policy(policy, &internal, nil); err != nil {
		faults.Add(field.InternalError(path, err))
	}
	for _, fault := range auditvalidation.ValidatePolicy(&internal) {
		fault.Field = path.String() + "." + fault.Field
		faults.Add(fault)
	}

	path, webhook := field.NewPath("audit", "webhook"), &v.Audit.Webhook
	webhook.kubeconfig = readKubeconfig(faults, path.Child("kubeconfigFile"), folder, webhook.KubeconfigFile)
	atLeast(faults, path.Child("batchMaxSize"), webhook.BatchMaxSize, 1)
	faults.OneOf(path.Child("version"), webhook.Version, auditv1.SchemeGroupVersion.String())
}

// readKubeconfig quotes neither the content nor the parser, since both may hold credentials.
func readKubeconfig(faults *input.Faults, path *field.Path, folder, name string) []byte {
	if name == "" {
		return nil
	}
	if len(name) > 255 || strings.ContainsAny(name, "\n{") {
		faults.Add(field.Invalid(path, field.OmitValueType{}, "must be the name of a file, not its content"))
		return nil
	}
	content, err := input.ReadFile(folder, name)
	if err != nil {
		faults.Add(field.Invalid(path, name, err.Error()))
		return nil
	}
	if config, err := kubeconfig.Parse(content); err != nil {
		faults.Add(field.Invalid(path, name, err.Error()))
	} else {
		faults.Check(len(config.AuthInfos)+len(config.Clusters) > 0, path, name, "has neither a user nor a cluster")
	}
	return content
}

// checkURL does not quote the URL, which might hold a password.
func checkURL(faults *input.Faults, path *field.Path, text string, schemes ...string) {
	parsed, err := url.Parse(text)
	faults.Check(err == nil && slices.Contains(schemes, parsed.Scheme) && strings.HasPrefix(text, parsed.Scheme) &&
		parsed.Hostname() != "" && !strings.ContainsAny(text, "@?#, \""),
		path, field.OmitValueType{}, "must be one "+strings.Join(schemes, " or ")+" URL without user, query or fragment")
}

func checkLifetime(faults *input.Faults, path *field.Path, lifetime *metav1.Duration) {
	if lifetime != nil {
		faults.Check(time.Hour <= lifetime.Duration && lifetime.Duration <= 1<<32*time.Second, path,
			lifetime.Duration.String(), "must be at least 1h and at most 2^32 seconds")
	}
}

func atLeast[N int | int32](faults *input.Faults, path *field.Path, value *N, minimum N) {
	if value != nil && *value < minimum {
		faults.Add(field.Invalid(path, *value, fmt.Sprintf("must be at least %d", minimum)))
	}
}

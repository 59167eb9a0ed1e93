package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

var servedAPIs = []schema.GroupVersion{
	{Group: "core.gardener.cloud", Version: "v1beta1"},
	{Group: "core.gardener.cloud", Version: "v1"},
	{Group: "seedmanagement.gardener.cloud", Version: "v1alpha1"},
	{Group: "operations.gardener.cloud", Version: "v1alpha1"},
	{Group: "security.gardener.cloud", Version: "v1alpha1"},
}

// storedResources are all that the server can encrypt. It silently ignores any other name.
var storedResources = slices.Concat(
	inGroup("core", "backupbuckets backupentries cloudprofiles controllerdeployments controllerinstallations "+
		"controllerregistrations exposureclasses internalsecrets namespacedcloudprofiles projects quotas secretbindings "+
		"seeds shoots shootstates"),
	inGroup("operations", "bastions"),
	inGroup("security", "credentialsbindings workloadidentities"),
	inGroup("seedmanagement", "gardenlets managedseeds managedseedsets"),
)

func inGroup(group, resources string) (names []string) {
	for resource := range strings.FieldsSeq(resources) {
		names = append(names, resource+"."+group+".gardener.cloud")
	}
	return names
}

// servedVersions are in Kubernetes' order of preference. An older version may lack fields, which a write through it
// would erase.
func servedVersions(group string) []schema.GroupVersion {
	versions := slices.DeleteFunc(slices.Clone(servedAPIs), func(v schema.GroupVersion) bool { return v.Group != group })
	slices.SortFunc(versions, func(a, b schema.GroupVersion) int {
		return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	return versions
}

package release_test

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/test/internal/rig"
)

func TestChartGivesGardenersControllerWhatItNeeds(t *testing.T) {
	printed := parse(t, run(t, rig.Binary(t), "manifests", "webhooks"))
	hooks := func(all objects) (names []any) {
		for _, hook := range field(all[validating], "webhooks").([]any) {
			names = append(names, hook.(map[string]any)["name"])
		}
		return names
	}
	for _, values := range []string{"{shadow: {enabled: true}, image: {tag: v1.0.0}}", "image: {tag: v1.0.0-shadow}"} {
		all := render(t, values)
		if image := typed[appsv1.Deployment](t, all, "Deployment/"+name).Spec.Template.Spec.Containers[0].Image; image !=
			name+":v1.0.0-shadow" {
			t.Errorf("%s: the image is %s", values, image)
		}
		role := grants(typed[rbacv1.ClusterRole](t, all, "ClusterRole/"+name).Rules)
		if delete(role, "get workloadidentities.security.gardener.cloud"); !maps.Equal(role, grants(rig.GardenersRole())) {
			t.Errorf("%s: the role is %v", values, role)
		}
		if difference := cmp.Diff(hooks(printed), hooks(all)); difference != "" {
			t.Errorf("%s: the webhooks (-ours +the chart's):\n%s", values, difference)
		}
	}
}

func TestChartPassesExceptionsOn(t *testing.T) {
	all := render(t, "config: {hardening: {exceptions: [{rule: related-deletes, user: 'system:serviceaccount:seed-*'}]}}")
	cfg, warnings, err := config.Parse([]byte(typed[corev1.ConfigMap](t, all, "ConfigMap/"+name).Data["config.yaml"]),
		config.Overrides{})
	if err != nil || len(warnings) > 0 || len(cfg.Hardening.Exceptions) != 1 {
		t.Errorf("got %+v, %q, %v", cfg, warnings, err)
	}
}

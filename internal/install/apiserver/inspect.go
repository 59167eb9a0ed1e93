package apiserver

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/object"
)

// inspectClusters replaces the assumed facts, and points out what would not work.
func (r *run) inspectClusters(ctx context.Context) (err error) {
	if r.runtimeVersion, err = r.runtime.Version(r.RuntimeKubernetesVersion); err != nil {
		return err
	}
	if r.virtualVersion, err = r.virtual.Version(r.VirtualKubernetesVersion); err != nil {
		return err
	}
	if err := r.runtime.Refuse(r.runtime.CheckCRDs(ctx, r.runtimeSet(r.facts))); err != nil {
		return err
	}
	// An old CRD lacks the mode, and a newer VPA's webhook refuses it unless a feature gate is on. Both errors name it.
	if _, err := r.runtime.DryRun(ctx, r.autoscaler(r.facts)); err != nil && strings.Contains(err.Error(), r.vpaMode) {
		r.runtime.Notice("the runtime cluster refuses the VPA mode %s, so Recreate is used", r.vpaMode)
		r.vpaMode = "Recreate"
	}

	look := lookups{ctx: ctx}
	r.running = lookUp[appsv1.Deployment](&look, r.runtime, object.RefOf(r.deployment(r.facts))).Spec.Template.Spec
	isolated := look.exists(r.runtime, object.NewRef("networking.k8s.io/v1", "NetworkPolicy", r.Namespace, "allow-to-dns"))
	virtualConfigMap := func(name string) map[string]string {
		return lookUp[corev1.ConfigMap](&look, r.virtual, object.NewRef("v1", "ConfigMap", virtualNamespace, name)).Data
	}
	authentication := virtualConfigMap("extension-apiserver-authentication")
	identity := virtualConfigMap("cluster-identity")
	if look.err != nil {
		return look.err
	}
	if isolated && len(r.Egress) == 0 {
		r.runtime.Notice("a seed's network policies in namespace %s isolate %s; list its etcd and the virtual "+
			"kube-apiserver under egress", r.Namespace, name)
	}
	if authentication["requestheader-client-ca-file"] == "" {
		r.virtual.Notice("the virtual kube-apiserver publishes no --requestheader-client-ca-file, without which %s "+
			"cannot authenticate forwarded requests", name)
	}
	r.warnOfOtherGarden(identity["cluster-identity"])
	return nil
}

// warnOfOtherGarden notices a file that is outdated, or meant for another garden.
func (r *run) warnOfOtherGarden(publishedIdentity string) {
	var runningIdentity string
	for _, container := range r.running.Containers {
		if container.Name != name {
			continue
		}
		was, wanted := versionOf(container.Image), versionOf(r.facts.image)
		if was != nil && wanted != nil && wanted.LessThan(was) {
			r.runtime.Warn("gardenerVersion goes down from v%s to v%s; Gardener supports no downgrade, and an older server "+
				"drops the fields that it does not know", was, wanted)
		}
		for _, argument := range container.Args {
			if value, found := strings.CutPrefix(argument, "--cluster-identity="); found {
				runningIdentity = strings.ReplaceAll(value, "$$", "$")
			}
		}
	}
	if was := cmp.Or(runningIdentity, publishedIdentity, r.ClusterIdentity); was != r.ClusterIdentity {
		r.runtime.Warn("clusterIdentity changes from %q to %q; is the file meant for this garden?", was, r.ClusterIdentity)
	}
}

// versionOf is nil unless the image's tag is a version.
func versionOf(image string) *semver.Version {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return input.Version(tag)
}

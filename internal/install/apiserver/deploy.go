package apiserver

import (
	"context"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// run is one apply or diff. Its facts start as assumptions and are replaced as the clusters tell.
type run struct {
	*Values
	facts
	runtime, virtual *engine.Cluster
	authority        authority
	keyring          encryption.Keyring
	// keyringSecret is nil before the first installation.
	keyringSecret *corev1.Secret
	everEncrypted []string
}

// Apply deploys gardener-apiserver and waits for it, as far as the clusters' options allow.
func (v *Values) Apply(ctx context.Context, runtime, virtual *engine.Cluster) error {
	assumed, err := v.assumedFacts()
	if err != nil {
		return err
	}
	r := &run{Values: v, facts: assumed, runtime: runtime, virtual: virtual}
	return inOrder(ctx,
		r.readProvidedSecrets, r.inspectClusters, r.readKeyring,
		// Nothing is written before this point.
		r.ensureServerCertificate, r.ensureSigningKey, r.renewToken, r.ensureKey,
		r.converge, r.rotate, r.wait,
	)
}

func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) inspectClusters(ctx context.Context) (err error) {
	if r.runtimeVersion, err = r.runtime.Version(r.RuntimeKubernetesVersion); err != nil {
		return err
	}
	if r.virtualVersion, err = r.virtual.Version(r.VirtualKubernetesVersion); err != nil {
		return err
	}
	// This fails if the virtual cluster is served from another namespace.
	if err := r.virtual.CheckInventory(ctx, r.virtualSet(r.facts)); err != nil {
		return err
	}
	if err := r.runtime.CheckCRDs(ctx, r.runtimeSet(r.facts)); err != nil {
		return err
	}
	isolating, err := r.runtime.Get(ctx, object.Ref{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy",
		Namespace: r.Namespace, Name: "allow-to-dns"})
	if isolating != nil && len(r.Egress) == 0 {
		r.runtime.Notice(
			"a seed's network policies in namespace %s isolate %s; list its etcd and the virtual kube-apiserver under egress",
			r.Namespace, name)
	}
	return err
}

// converge brings both clusters in line with the current keyring. Pods cannot become ready before the virtual
// objects grant them their rights, so nothing waits ahead of those.
func (r *run) converge(ctx context.Context) error {
	r.encryptionConfiguration = encryption.Configuration(r.keyring, r.Encryption.Resources, r.everEncrypted)
	return inOrder(ctx, r.deployRuntime, r.readClusterIP, r.deployVirtual)
}

func (r *run) deployRuntime(ctx context.Context) error {
	configuration, workload := r.configurationSet(r.facts), r.runtimeSet(r.facts)
	configuration.Guard, workload.Guard = r.checkNotOvertaken, r.checkNotOvertaken
	if err := r.runtime.Apply(ctx, configuration); err != nil {
		return err
	}
	class, err := r.runtime.Get(ctx, object.RefOf(priorityClass()))
	if class == nil && err == nil {
		err = r.runtime.Share(ctx, priorityClass())
	}
	if err != nil {
		return err
	}
	return r.runtime.Deploy(ctx, workload)
}

func (r *run) readClusterIP(ctx context.Context) error {
	ref := object.RefOf(r.runtimeService(r.facts))
	service, err := engine.Get[corev1.Service](ctx, r.runtime, ref)
	switch {
	case err != nil:
		return err
	case service == nil && r.runtime.Diff:
		return nil
	case service == nil:
		return fmt.Errorf("%s has disappeared from the runtime cluster", ref)
	}
	if r.clusterIP, err = netip.ParseAddr(service.Spec.ClusterIP); err != nil {
		return fmt.Errorf("%s in the runtime cluster has no cluster IP: %w", ref, err)
	}
	return nil
}

// deployVirtual takes a CA out of the APIServices only when no pod can still serve a certificate from it.
func (r *run) deployVirtual(ctx context.Context) error {
	type registration struct {
		Spec struct {
			CABundle []byte `json:"caBundle"`
		} `json:"spec"`
	}
	r.caBundle, r.transitionalBundles = r.authority.bundle, map[schema.GroupVersion][]byte{}
	for _, api := range servedAPIs {
		live, err := engine.Get[registration](ctx, r.virtual, object.RefOf(apiService(api, nil)))
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		if union := transitionalBundle(live.Spec.CABundle, r.caBundle); union != nil {
			r.transitionalBundles[api] = union
		}
	}
	if len(r.transitionalBundles) > 0 {
		if err := r.virtual.Deploy(ctx, r.virtualSet(r.facts)); err != nil {
			return err
		}
		if safe, err := r.afterRollout(ctx, "taking the old CA out of the APIServices"); !safe {
			return err
		}
		clear(r.transitionalBundles)
	}
	return r.virtual.Deploy(ctx, r.virtualSet(r.facts))
}

// afterRollout tells whether the named step is safe now.
func (r *run) afterRollout(ctx context.Context, step string) (bool, error) {
	safe, err := r.runtime.RolledOut(ctx, r.runtimeSet(r.facts))
	if err != nil {
		return false, fmt.Errorf("%s is left to the next apply: %w", step, err)
	}
	if !safe {
		r.runtime.Notice("%s is left to an apply that sees %s rolled out", step, name)
	}
	return safe, nil
}

func (r *run) wait(ctx context.Context) error {
	workload := r.runtimeSet(r.facts)
	if err := r.runtime.WaitRolledOut(ctx, workload); err != nil {
		return err
	}
	if err := r.runtime.Prune(ctx, r.configurationSet(r.facts), workload); err != nil {
		return err
	}
	return r.virtual.WaitHealthy(ctx, r.virtualSet(r.facts))
}

// Destroy deletes the virtual objects, the runtime objects and the token. Keys and configuration stay.
func (v *Values) Destroy(ctx context.Context, runtime, virtual *engine.Cluster) error {
	f, err := v.assumedFacts()
	if err != nil {
		return err
	}
	// If the runtime cluster is out of reach, only half of the installation would be deleted.
	if err := runtime.CheckInventory(ctx, v.runtimeSet(f)); err != nil {
		return err
	}
	fromVirtual, err := virtual.Destroy(ctx, v.virtualSet(f))
	if err != nil {
		return err
	}
	fromRuntime, err := runtime.Destroy(ctx, v.runtimeSet(f))
	if err != nil {
		return err
	}
	if err := virtual.WaitGone(ctx, fromVirtual); err != nil {
		return err
	}
	return runtime.WaitGone(ctx, fromRuntime)
}

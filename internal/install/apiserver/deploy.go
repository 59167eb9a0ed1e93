package apiserver

import (
	"context"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// run is one apply, diff or destroy. Its facts start as assumptions, until they are read from the clusters.
type run struct {
	*Values
	facts
	runtime, virtual *engine.Cluster
	authority        authority
	keyring          encryption.Keyring
	// keyringSecret is nil before the first installation.
	keyringSecret *corev1.Secret
	everEncrypted []string
	// running is the pod of the live Deployment, and empty without one.
	running       corev1.PodSpec
	hasSigningKey bool
}

func (v *Values) start(ctx context.Context, runtime, virtual *engine.Cluster) (*run, error) {
	assumed, err := v.assumedFacts()
	if err != nil {
		return nil, err
	}
	r := &run{Values: v, facts: assumed, runtime: runtime, virtual: virtual}
	return r, r.checkClusters(ctx)
}

// Apply deploys gardener-apiserver and waits for it, as far as the clusters' options allow.
func (v *Values) Apply(ctx context.Context, clusters ...*engine.Cluster) error {
	r, err := v.start(ctx, clusters[0], clusters[1])
	if err != nil {
		return err
	}
	return inOrder(ctx,
		r.readProvidedSecrets, r.inspectClusters, r.readSigningKey, r.readKeyring,
		// Nothing is written before this point.
		r.publishCAs, r.ensureServerCertificate, r.ensureSigningKey, r.renewToken, r.ensureKey,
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

// converge deploys both clusters with the current keyring. It must not wait in between: pods cannot become ready until
// the virtual cluster has their RBAC objects.
func (r *run) converge(ctx context.Context) error {
	r.encryptionConfiguration = encryption.Configuration(r.keyring, r.Encryption.Resources, r.everEncrypted)
	return inOrder(ctx, r.deployRuntime, r.readClusterIP, r.deployVirtual)
}

func (r *run) deployRuntime(ctx context.Context) error {
	configuration, workload := r.configurationSet(r.facts), r.runtimeSet(r.facts)
	configuration.Guard, workload.Guard = r.checkKeysUnchanged, r.checkKeysUnchanged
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

// afterRollout tells whether the named step is safe now.
func (r *run) afterRollout(ctx context.Context, step string) (bool, error) {
	safe, err := r.runtime.RolledOut(ctx, r.runtimeSet(r.facts))
	if err != nil {
		return false, fmt.Errorf("%s must wait for the next apply: %w", step, err)
	}
	if !safe && !r.runtime.InPreflight() {
		r.runtime.Notice("%s must wait; apply again when %s has rolled out", step, name)
	}
	return safe, nil
}

func (r *run) wait(ctx context.Context) error {
	if err := r.runtime.WaitAndPrune(ctx, r.configurationSet(r.facts), r.runtimeSet(r.facts)); err != nil {
		return err
	}
	return r.virtual.WaitHealthy(ctx, r.virtualSet(r.facts))
}

// Destroy deletes the virtual objects, the runtime objects and the token. Keys and configuration stay.
func (v *Values) Destroy(ctx context.Context, clusters ...*engine.Cluster) error {
	runtime, virtual := clusters[0], clusters[1]
	r, err := v.start(ctx, runtime, virtual)
	if err != nil {
		return err
	}
	// A resumed destroy needs this to recognise the virtual cluster, whose inventory may be gone by then.
	if err := runtime.RecordPeer(ctx, v.runtimeSet(r.facts)); err != nil {
		return err
	}
	fromVirtual, err := virtual.Destroy(ctx, v.virtualSet(r.facts))
	if err != nil {
		return err
	}
	fromRuntime, err := runtime.Destroy(ctx, v.runtimeSet(r.facts))
	if err != nil {
		return err
	}
	if err := virtual.WaitGone(ctx, fromVirtual); err != nil {
		return err
	}
	return runtime.WaitGone(ctx, fromRuntime)
}

func (v *Values) DestroyWarning() string {
	return "This deletes gardener-apiserver from namespace " + v.Namespace +
		" and takes Gardener's API offline. Its keys and the data in etcd stay."
}

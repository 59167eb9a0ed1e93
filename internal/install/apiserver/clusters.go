package apiserver

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"example.com/garden-admission/internal/install/object"
)

// checkClusters refuses two clusters that do not belong together. Each inventory names the other cluster's UID.
func (r *run) checkClusters(ctx context.Context) (err error) {
	if r.runtimeUID, err = r.runtime.UID(ctx); err != nil {
		return err
	}
	if r.virtualUID, err = r.virtual.UID(ctx); err != nil {
		return err
	}
	inRuntime, runtimePeer, err := r.runtime.Installed(ctx, r.runtimeSet(r.facts))
	if err != nil {
		return err
	}
	inVirtual, virtualPeer, err := r.virtual.Installed(ctx, r.virtualSet(r.facts))
	if err != nil {
		return err
	}
	var mismatch string
	switch {
	case runtimePeer != "" && runtimePeer != r.virtualUID:
		mismatch = "the garden in namespace " + r.Namespace + " was installed with another virtual cluster"
	case virtualPeer != "" && virtualPeer != r.runtimeUID:
		mismatch = "the virtual cluster is served from another runtime cluster"
	case runtimePeer == "" && virtualPeer == "":
		mismatch, err = r.mismatchWithoutPeers(ctx, inRuntime, inVirtual)
	}
	switch {
	case err != nil || mismatch == "":
		return err
	case r.runtime.AcceptClusters:
		r.runtime.Notice("%s; going on because of --accept-clusters", mismatch)
		return nil
	}
	return fmt.Errorf("wrong cluster: %s (runtime: %s, virtual: %s); check both kubeconfigs, or give --accept-clusters "+
		"if this is intended, as after replacing a cluster", mismatch, r.runtime.Host, r.virtual.Host)
}

// mismatchWithoutPeers checks a first installation, or one whose inventories are too old to name the other cluster.
func (r *run) mismatchWithoutPeers(ctx context.Context, inRuntime, inVirtual bool) (string, error) {
	look := lookups{ctx: ctx}
	var mismatch string
	switch sameCluster := r.runtimeUID == r.virtualUID; {
	case sameCluster && !r.podsReachOwnCluster(&look):
		mismatch = "the runtime cluster is also given as the virtual one"
	case inRuntime && !inVirtual:
		mismatch = "the garden in namespace " + r.Namespace + " has no inventory in the virtual cluster"
	case inRuntime && !r.virtualObjectsAreOurs(&look):
		mismatch = "the virtual cluster is served by another garden"
	case inRuntime || sameCluster:
	case inVirtual && look.exists(r.virtual, object.RefOf(apiService(servedAPIs[0], nil))):
		mismatch = "the garden that serves the virtual cluster has no inventory in the runtime cluster"
	case look.exists(r.virtual, r.configurationSet(r.facts).InventoryRef()),
		look.exists(r.runtime, r.virtualSet(r.facts).InventoryRef()):
		mismatch = "the runtime and the virtual cluster seem to be swapped"
	}
	return mismatch, look.err
}

// podsReachOwnCluster recognises a garden that is meant to extend the cluster that it runs in.
func (r *run) podsReachOwnCluster(look *lookups) bool {
	secret := lookUp[corev1.Secret](look, r.runtime, r.secretRef(kubeconfigName))
	_, cluster := currentContext(secret.Data[kubeconfigKey])
	server, err := url.Parse(cluster.Server)
	return err == nil && (cluster.Server == r.runtime.Host || strings.HasPrefix(server.Hostname(), "kubernetes.default"))
}

// virtualObjectsAreOurs needs only the token or the address to match, since this apply may repair the other.
func (r *run) virtualObjectsAreOurs(look *lookups) bool {
	token := lookUp[corev1.Secret](look, r.runtime, r.secretRef(accessSecretName)).Data[tokenKey]
	serviceAccount := lookUp[corev1.ServiceAccount](look, r.virtual, object.RefOf(account().ServiceAccount()))
	if claims := readClaims(string(token)); claims != nil && claims.Kubernetes.ServiceAccount.UID == serviceAccount.UID {
		return true
	}
	address := lookUp[corev1.Service](look, r.runtime, object.RefOf(r.runtimeService(r.facts))).Spec.ClusterIP
	var targets []string
	slice := lookUp[discoveryv1.EndpointSlice](look, r.virtual, object.RefOf(endpointSlice(r.clusterIP)))
	for _, endpoint := range slice.Endpoints {
		targets = append(targets, endpoint.Addresses...)
	}
	// A first apply that was killed early has left neither.
	return slices.Contains(targets, address) || token == nil && len(targets) == 0
}

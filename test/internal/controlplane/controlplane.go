// Package controlplane starts a real etcd and kube-apiserver on loopback for tests.
package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Root is the folder that holds go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Assets is the folder that holds etcd, kube-apiserver and kubectl. The first call installs them if need be.
var Assets = sync.OnceValues(func() (string, error) {
	script := exec.Command("bash", filepath.Join(Root(), "test", "control-plane.sh"))
	script.Stderr = os.Stderr
	folder, err := script.Output()
	if err != nil {
		return "", fmt.Errorf("no control plane; set KUBEBUILDER_ASSETS or install micromamba: %w", err)
	}
	return strings.TrimSpace(string(folder)), nil
})

// Launch starts env. The caller stops it.
func Launch(env *envtest.Environment) error {
	folder, err := Assets()
	if err != nil {
		return err
	}
	env.BinaryAssetsDirectory = folder
	env.UseExistingCluster = new(false)
	env.ControlPlaneStartTimeout, env.ControlPlaneStopTimeout = 3*time.Minute, time.Minute
	env.CRDInstallOptions.MaxTime = 2 * time.Minute
	// Without an address of its own, kube-apiserver looks for a default route.
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type",
		"none")
	_, err = env.Start()
	return err
}

// Start starts env and stops it when the test ends. Without a control plane the test fails.
func Start(t testing.TB, env *envtest.Environment) *envtest.Environment {
	t.Helper()
	if err := Launch(env); err != nil {
		t.Fatalf("starting the control plane: %v", err)
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Errorf("stopping the control plane: %v", err)
		}
	})
	return env
}

// Package installer_test runs garden-installer against real API servers. No controller and no pod runs there, so
// the tests set the status of Deployments and finish the deletion of namespaces themselves.
package installer_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/garden-admission/test/internal/controlplane"
)

// The modules are downloaded and not required, so that they cannot move the versions in go.mod.
var crdFiles = map[string]string{
	"istio.io/api@v1.29.6":                             "kubernetes/customresourcedefinitions.gen.yaml",
	"k8s.io/autoscaler/vertical-pod-autoscaler@v1.6.0": "deploy/vpa-v1-crd-gen.yaml",
}

var (
	// runtimeCluster has the CRDs, and is also the seed. virtualCluster has none.
	runtimeCluster, virtualCluster cluster
	extension                      *extensionServer
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := runWithClusters(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithClusters(m *testing.M) (err error) {
	folder, err := os.MkdirTemp("", "installer")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	runtime, virtual := &envtest.Environment{ErrorIfCRDPathMissing: true}, &envtest.Environment{}
	for module, file := range crdFiles {
		source, err := download(module, folder)
		if err != nil {
			return err
		}
		runtime.CRDDirectoryPaths = append(runtime.CRDDirectoryPaths, filepath.Join(source, file))
	}
	// No istiod serves the webhook that the installer registers.
	runtime.ControlPlane.GetAPIServer().Configure().Append("disable-admission-plugins", "ValidatingAdmissionWebhook")
	if extension, err = startExtensionServer(folder); err != nil {
		return err
	}
	defer extension.close()
	virtual.ControlPlane.GetAPIServer().Configure().Set("enable-aggregator-routing", "true").
		Set("egress-selector-config-file", extension.egressFile)

	// The API servers inherit this, and spend much of their time collecting garbage otherwise.
	if err := os.Setenv("GOGC", "400"); err != nil {
		return err
	}
	for target, env := range map[*cluster]*envtest.Environment{&runtimeCluster: runtime, &virtualCluster: virtual} {
		env.ControlPlane.GetAPIServer().Configure().Set("enable-priority-and-fairness", "false")
		if err := controlplane.Launch(env); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, env.Stop()) }()
		config := rest.CopyConfig(env.Config)
		config.WarningHandler, config.DisableCompression = rest.NoWarnings{}, true
		*target = cluster{config: config, client: dynamic.NewForConfigOrDie(config)}
	}
	// One garden and one seed are at work at a time, but a test that waits for its lock also counts as running.
	if err := flag.Set("test.parallel", "64"); err != nil {
		return err
	}
	m.Run()
	return nil
}

func download(module, outsideModule string) (string, error) {
	command := exec.Command("go", "mod", "download", "-json", module)
	command.Dir = outsideModule
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w: %s", module, err, output)
	}
	var result struct{ Dir string }
	err = json.Unmarshal(output, &result)
	return result.Dir, err
}

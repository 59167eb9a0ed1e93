package state

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "github.com/gardener/gardener/pkg/apis/core/v1"
	corev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	operationsv1alpha1 "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	securityv1alpha1 "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/go-logr/logr/funcr"
	certificatesv1 "k8s.io/api/certificates/v1"
	kubernetesv1 "k8s.io/api/core/v1"
	kubejson "sigs.k8s.io/json"
)

var officialTypes = []any{
	corev1beta1.BackupBucket{}, corev1beta1.BackupEntry{}, operationsv1alpha1.Bastion{},
	certificatesv1.CertificateSigningRequest{},
	corev1.ControllerDeployment{}, corev1beta1.ControllerInstallation{}, securityv1alpha1.CredentialsBinding{},
	seedmanagementv1alpha1.Gardenlet{},
	seedmanagementv1alpha1.ManagedSeed{}, kubernetesv1.Namespace{}, corev1beta1.Project{},
	corev1beta1.SecretBinding{}, //nolint:staticcheck // deprecated, and still in use
	corev1beta1.Seed{}, kubernetesv1.ServiceAccount{}, corev1beta1.Shoot{},
}

// fieldPaths lists the JSON paths of a type. Labels and annotations end a path.
func fieldPaths(t reflect.Type, prefix string) (paths []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || strings.HasSuffix(prefix, ".labels") || strings.HasSuffix(prefix, ".annotations") {
		return nil
	}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			paths = append(append(paths, prefix+"."+name), fieldPaths(f.Type, prefix+"."+name)...)
		} else if f.Anonymous {
			paths = append(paths, fieldPaths(f.Type, prefix)...)
		}
	}
	return paths
}

func TestEveryFieldThatIsReadExistsInTheOfficialTypes(t *testing.T) {
	dropped := []string{"BackupBucket.spec.secretRef", "Seed.spec.backup.secretRef", "Seed.spec.dns.provider.secretRef"}
	for i, kind := range Kinds {
		official := reflect.TypeOf(officialTypes[i])
		known := fieldPaths(official, official.Name())
		for _, path := range fieldPaths(kind.wire, kind.Kind) {
			if !slices.Contains(known, path) && !slices.ContainsFunc(dropped, func(old string) bool {
				return strings.HasPrefix(path, old)
			}) {
				t.Errorf("there is no %s", path)
			}
		}
	}
}

// The twin is Kubernetes' decoder. Whatever was stored, its edges must also fit the graphs.
func FuzzTrim(f *testing.F) {
	dice := rand.New(rand.NewPCG(1, 0))
	for i, kind := range Kinds {
		f.Add(uint8(i), randomObject(dice, kind))
		f.Add(uint8(i), []byte(
			`{"metadata":{"name":"a","resourceVersion":"7"},"spec":{"seedName":5,"request":"!"},"status":[],"secretRef":1}`))
	}
	f.Fuzz(func(t *testing.T, number uint8, data []byte) {
		kind := Kinds[int(number)%len(Kinds)]
		got := kind.Trim(data)
		NewGarden(funcr.New(func(_, line string) {
			if strings.Contains(line, `"error"=`) {
				t.Error(line)
			}
		}, funcr.Options{})).Apply(kind, got)

		plain := reflect.New(kind.wire).Interface().(wire)
		err := kubejson.UnmarshalCaseSensitivePreserveInts(data, plain)
		if (err == nil) != (got.flaw == nil) {
			t.Fatalf("got %v; Kubernetes gives %v", got.flaw, err)
		}
		if plain.meta().ResourceVersion = ""; !kind.Namespaced {
			plain.meta().Namespace = ""
		}
		if want := plain.trim(); err == nil && !reflect.DeepEqual(got.record, want) {
			t.Errorf("got %+v, want %+v", got.record, want)
		}
	})
}

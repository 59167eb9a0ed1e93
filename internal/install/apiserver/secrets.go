package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"example.com/garden-admission/internal/decode/kubeconfig"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

var serverSecretPattern = regexp.MustCompile("^" + name + "-[0-9a-f]{8}$")

func (v *Values) secretRef(name string) object.Ref {
	return object.NewRef("v1", "Secret", v.Namespace, name)
}

// readProvidedSecrets checks what the operator must have created, and loads the CA.
func (r *run) readProvidedSecrets(ctx context.Context) error {
	look := lookups{ctx: ctx}
	var faults []error
	// read returns nil for a Secret that is missing or incomplete.
	read := func(name string, keys ...string) map[string][]byte {
		secret := lookUp[corev1.Secret](&look, r.runtime, r.secretRef(name))
		missing := slices.DeleteFunc(keys, func(key string) bool { return len(secret.Data[key]) > 0 })
		switch {
		case secret.Name == "":
			faults = append(faults, fmt.Errorf("secret %q not found in namespace %s of the runtime cluster", name, r.Namespace))
		case len(missing) > 0:
			faults = append(faults, fmt.Errorf("secret %q lacks the key %s", name, strings.Join(missing, " and ")))
		default:
			return secret.Data
		}
		return nil
	}
	if data := read(caName, bundleKey, "ca.crt", "ca.key"); data != nil {
		faults = append(faults, r.readAuthority(data))
	}
	read(etcdCAName, bundleKey)
	read(etcdClientName, corev1.TLSCertKey, corev1.TLSPrivateKeyKey)
	data := read(kubeconfigName, kubeconfigKey)
	if user, _ := currentContext(data[kubeconfigKey]); data != nil && user.TokenFile != kubeconfigFolder+"/"+tokenKey {
		r.runtime.Notice("the current user of the kubeconfig in secret %q does not have tokenFile: %s/%s, so the server "+
			"will not use its token", kubeconfigName, kubeconfigFolder, tokenKey)
	}
	if look.err != nil {
		return look.err
	}
	return r.runtime.Refuse(errors.Join(faults...))
}

func (r *run) readAuthority(data map[string][]byte) (err error) {
	if r.authority, err = parseAuthority(data, time.Now()); err != nil {
		return fmt.Errorf("secret %q: %w", caName, err)
	}
	if end := r.authority.certificate.NotAfter; time.Until(end) < renewalMargin {
		r.runtime.Notice("the CA in secret %q, and with it the server's certificate, expires at %s", caName,
			end.Format(time.RFC3339))
	}
	return nil
}

// currentContext returns empty values for what the kubeconfig lacks.
func currentContext(content []byte) (*clientcmdapi.AuthInfo, *clientcmdapi.Cluster) {
	user, cluster := &clientcmdapi.AuthInfo{}, &clientcmdapi.Cluster{}
	config, err := kubeconfig.Parse(content)
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return user, cluster
	}
	current := config.Contexts[config.CurrentContext]
	return cmp.Or(config.AuthInfos[current.AuthInfo], user), cmp.Or(config.Clusters[current.Cluster], cluster)
}

func (r *run) ensureServerCertificate(ctx context.Context) error {
	secrets, err := engine.List[corev1.Secret](ctx, r.runtime, r.secretRef(""), k8slabels.FormatLabels(labels()))
	// A preflight goes on without a CA.
	if err != nil || r.authority.certificate == nil {
		return err
	}
	for _, secret := range secrets {
		candidate := keyPair{certificate: secret.Data[corev1.TLSCertKey], key: secret.Data[corev1.TLSPrivateKeyKey]}
		if serverSecretPattern.MatchString(secret.Name) && r.authority.verify(candidate, r.Namespace, time.Now()) == nil {
			r.serverCertificate = candidate
			return nil
		}
	}
	if r.runtime.Diff {
		return nil
	}
	if r.serverCertificate, err = r.authority.issue(r.Namespace, time.Now()); err != nil {
		return err
	}
	return r.runtime.Apply(ctx, r.configurationSet(r.facts).With(r.serverSecret(r.serverCertificate)))
}

// readSigningKey refuses to replace a key that the pods sign with, which would invalidate the tokens in use.
func (r *run) readSigningKey(ctx context.Context) error {
	secret, err := engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(signingKeyName))
	if err != nil {
		return err
	}
	const remedy = "restore it, or store a new RSA key as " + signingKeyKey + " to invalidate all workload identity tokens"
	mounted := slices.ContainsFunc(r.running.Volumes, func(volume corev1.Volume) bool {
		return volume.Secret != nil && volume.Secret.SecretName == signingKeyName
	})
	if r.hasSigningKey = secret != nil; r.hasSigningKey {
		if _, invalid := keyutil.ParsePrivateKeyPEM(secret.Data[signingKeyKey]); invalid != nil {
			err = fmt.Errorf("secret %q has no private key; %s", signingKeyName, remedy)
		}
	} else if mounted && r.WorkloadIdentityIssuer != "" {
		err = fmt.Errorf("secret %q not found, but the pods sign with it; %s", signingKeyName, remedy)
	}
	return r.runtime.Refuse(err)
}

func (r *run) ensureSigningKey(ctx context.Context) (err error) {
	if r.hasSigningKey {
		return nil
	}
	if r.keyringSecret != nil {
		r.runtime.Warn("secret %q of the earlier installation is missing; a new signing key invalidates all workload "+
			"identity tokens, so restore it if any were issued", signingKeyName)
	}
	var key []byte
	if !r.runtime.Diff {
		if _, key, err = generateRSAKey(4096); err != nil {
			return err
		}
	}
	r.remindOfBackup()
	_, err = r.runtime.Store(ctx, nil, r.secret(signingKeyName, map[string][]byte{signingKeyKey: key}))
	return err
}

func (r *run) remindOfBackup() {
	if !r.runtime.Diff {
		r.runtime.Notice("back up the Secrets %s and %s after this apply", keyringName, signingKeyName)
	}
}

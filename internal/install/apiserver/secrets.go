package apiserver

import (
	"context"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

var serverSecretPattern = regexp.MustCompile("^" + name + "-[0-9a-f]{8}$")

func (v *Values) secretRef(name string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: v.Namespace, Name: name}
}

// readProvidedSecrets checks what the operator must have created, and loads the CA.
func (r *run) readProvidedSecrets(ctx context.Context) error {
	required := []struct {
		name string
		keys []string
	}{
		{caName, []string{bundleKey, "ca.crt", "ca.key"}},
		{etcdCAName, []string{bundleKey}},
		{etcdClientName, []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}},
		{kubeconfigName, []string{kubeconfigKey}},
	}
	data := map[string]map[string][]byte{}
	for _, want := range required {
		secret, err := engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(want.name))
		if err != nil {
			return err
		}
		if secret == nil {
			return fmt.Errorf("secret %q not found in namespace %s of the runtime cluster", want.name, r.Namespace)
		}
		data[want.name] = secret.Data
	}
	for _, want := range required {
		for _, key := range want.keys {
			if len(data[want.name][key]) == 0 {
				return fmt.Errorf("secret %q lacks the key %s", want.name, key)
			}
		}
	}
	if !usesMountedToken(data[kubeconfigName][kubeconfigKey]) {
		r.runtime.Notice("the current user of the kubeconfig in secret %q does not have tokenFile: %s/%s, so the server "+
			"will not use its token", kubeconfigName, kubeconfigFolder, tokenKey)
	}
	var err error
	if r.authority, err = parseAuthority(data[caName], time.Now()); err != nil {
		return fmt.Errorf("secret %q: %w", caName, err)
	}
	if end := r.authority.certificate.NotAfter; time.Until(end) < renewalMargin {
		r.runtime.Notice("the CA in secret %q, and with it the server's certificate, expires at %s", caName,
			end.Format(time.RFC3339))
	}
	return nil
}

func usesMountedToken(kubeconfig []byte) bool {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return false
	}
	user := config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo]
	return user != nil && user.TokenFile == kubeconfigFolder+"/"+tokenKey
}

func (r *run) ensureServerCertificate(ctx context.Context) error {
	secrets, err := engine.List[corev1.Secret](ctx, r.runtime, r.secretRef(""), k8slabels.FormatLabels(labels()))
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		candidate := keyPair{certificate: secret.Data[corev1.TLSCertKey], key: secret.Data[corev1.TLSPrivateKeyKey]}
		if serverSecretPattern.MatchString(secret.Name) && r.authority.verify(candidate, r.Namespace, time.Now()) == nil {
			r.serverCertificate = candidate
			return nil
		}
	}
	if r.serverCertificate, err = r.authority.issue(r.Namespace, time.Now()); err != nil {
		return err
	}
	return r.runtime.Apply(ctx, r.configurationSet(r.facts).With(r.serverSecret(r.serverCertificate)))
}

func (r *run) ensureSigningKey(ctx context.Context) error {
	secret, err := engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(signingKeyName))
	if err != nil {
		return err
	}
	if secret != nil {
		if _, err := keyutil.ParsePrivateKeyPEM(secret.Data[signingKeyKey]); err != nil {
			return fmt.Errorf(
				"secret %q has no private key in %s; restore it, or delete it to invalidate all workload identity tokens",
				signingKeyName, signingKeyKey)
		}
		return nil
	}
	_, key, err := generateRSAKey(4096)
	if err == nil {
		_, err = r.runtime.Store(ctx, nil, r.secret(signingKeyName, map[string][]byte{signingKeyKey: key}))
	}
	return err
}

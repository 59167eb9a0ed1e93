package apiserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// renewToken gives the server a new token for the virtual cluster, unless the stored one is as good. A diff keeps
// the stored one, and counts it as a difference only if it needs renewal.
func (r *run) renewToken(ctx context.Context) error {
	secret, err := engine.Get[corev1.Secret](ctx, r.runtime, r.secretRef(accessSecretName))
	var problem string
	if secret != nil {
		r.token = secret.Data[tokenKey]
		problem, err = r.tokenProblem(ctx)
	}
	if problem != "" && r.runtime.Diff && !r.runtime.InPreflight() {
		r.runtime.Notice("the server's token for the virtual cluster %s; apply renews it", problem)
		r.runtime.MarkChanged(r.secretRef(accessSecretName))
	}
	if err != nil || r.runtime.Diff {
		return err
	}
	granted, err := r.requestToken(ctx)
	if err != nil {
		return err
	}
	expiry := granted.ExpirationTimestamp.Time
	if stored := readClaims(string(r.token)); problem == "" && stored.asGoodAs(readClaims(granted.Token)) {
		expiry = time.Unix(stored.Expiry, 0)
	} else {
		r.token = []byte(granted.Token)
	}
	if err := r.runtime.Apply(ctx, r.runtimeSet(r.facts).With(r.accessSecret(r.facts))); err != nil {
		return err
	}
	r.runtime.Notice("the server's token for the virtual cluster expires at %s; apply again before then",
		expiry.UTC().Format(time.RFC3339))
	return nil
}

// tokenProblem says why the stored token must be replaced, or "".
func (r *run) tokenProblem(ctx context.Context) (string, error) {
	stored := readClaims(string(r.token))
	if stored == nil {
		return "is refused, since it is not a JWT", nil
	}
	request := object.From(&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(r.token)}})
	response, err := r.virtual.Client(object.RefOf(request)).Create(ctx, request,
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		// The message is left out, since a proxy or webhook could quote the request.
		return "", fmt.Errorf("the virtual cluster cannot review the server's token: %s",
			cmp.Or(apierrors.ReasonForError(err), "no answer"))
	}
	review, err := object.As[authenticationv1.TokenReview](response)
	switch {
	case err != nil:
		return "", err
	case !review.Status.Authenticated || review.Status.User.Username != "system:serviceaccount:"+virtualNamespace+":"+name:
		return "is refused", nil
	case stored.expiresSoon(r.AccessTokenLifetime.Duration, time.Now()):
		return "expires at " + time.Unix(stored.Expiry, 0).UTC().Format(time.RFC3339), nil
	}
	return "", nil
}

func (r *run) requestToken(ctx context.Context) (*authenticationv1.TokenRequestStatus, error) {
	serviceAccount := account().ServiceAccount()
	if err := r.virtual.Apply(ctx, r.virtualSet(r.facts).With(serviceAccount)); err != nil {
		return nil, err
	}
	request := object.From(&authenticationv1.TokenRequest{
		ObjectMeta: object.Meta(virtualNamespace, name, nil),
		Spec:       authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(r.AccessTokenLifetime.Seconds()))},
	})
	response, err := r.virtual.Client(object.RefOf(serviceAccount)).Create(ctx, request, metav1.CreateOptions{}, "token")
	if err != nil {
		return nil, fmt.Errorf("requesting a token for %s in the virtual cluster: %w", object.RefOf(serviceAccount), err)
	}
	granted, err := object.As[authenticationv1.TokenRequest](response)
	if err != nil {
		return nil, err
	}
	return &granted.Status, nil
}

// claims are the parts of a token that decide whether a new one would be any better.
type claims struct {
	// header names the signing key.
	header     string
	Kubernetes struct {
		ServiceAccount struct {
			UID types.UID `json:"uid"`
		} `json:"serviceaccount"`
	} `json:"kubernetes.io"`
	Issuer   any   `json:"iss"`
	Audience any   `json:"aud"`
	IssuedAt int64 `json:"iat"`
	Expiry   int64 `json:"exp"`
}

// readClaims returns nil for anything but a JWT.
func readClaims(token string) *claims {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	read := &claims{header: parts[0]}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, read) != nil {
		return nil
	}
	return read
}

// expiresSoon is true in the last third of a token's life. It is true earlier if the life is far shorter than wanted.
func (c *claims) expiresSoon(wanted time.Duration, now time.Time) bool {
	lifetime := time.Duration(c.Expiry-c.IssuedAt) * time.Second
	return c.Expiry != 0 && time.Unix(c.Expiry, 0).Sub(now) < max(lifetime/3, min(wanted/3, 12*time.Hour))
}

// asGoodAs ignores a difference in expiry of an hour, or a tenth of a short lifetime, so that a repeated apply
// writes nothing.
func (c *claims) asGoodAs(fresh *claims) bool {
	if c == nil || fresh == nil {
		return false
	}
	const hour = 3600
	gap, tolerance := max(fresh.Expiry-c.Expiry, c.Expiry-fresh.Expiry), min(hour, (fresh.Expiry-fresh.IssuedAt)/10)
	renewed := *c
	renewed.IssuedAt, renewed.Expiry = fresh.IssuedAt, fresh.Expiry
	return gap < tolerance && reflect.DeepEqual(&renewed, fresh)
}

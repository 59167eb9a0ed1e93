package guard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	registrationapply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
)

// The annotations by which replicas of two versions leave each other's work alone. The one that started later wins.
const (
	// sealKey tells what a guard wrote from what somebody changed.
	sealKey        = "garden-admission/seal"
	precedenceKey  = "garden-admission/writer-started"
	quarantinedKey = "garden-admission/quarantined"
)

type registration = registrationv1.ValidatingWebhookConfiguration

func seal(r *registration) string {
	text, _ := json.Marshal([]any{r.Webhooks, r.OwnerReferences, r.Annotations[endpoints.DescriptionKey], // these encode
		r.Annotations[quarantinedKey]})
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (g *Guard) keepRegistration(ctx context.Context) error {
	stored, err := g.registrations.Get(ctx, endpoints.GuardName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		stored = &registration{}
	} else if err != nil {
		return err
	}
	quarantined, err := g.quarantined(ctx, stored.Annotations[quarantinedKey])
	if err != nil {
		return err
	}
	wanted := stored.DeepCopy()
	wanted.Webhooks = g.webhooks(quarantined)
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, endpoints.DescriptionKey, g.set.Describe())
	wanted.Annotations[quarantinedKey] = strings.Join(gardener.Labels(quarantined), ",")
	if g.leavesAlone(stored, wanted) {
		g.trustedSince = cmp.Or(g.trustedSince, time.Now())
		return nil
	}
	g.trustedSince, g.yieldingSince = time.Time{}, time.Time{}
	return g.write(ctx, wanted)
}

func (g *Guard) leavesAlone(stored, wanted *registration) bool {
	switch theirs, _ := time.Parse(time.RFC3339Nano, stored.Annotations[precedenceKey]); {
	case seal(stored) != stored.Annotations[sealKey]:
		return false
	case seal(stored) == seal(wanted):
		g.yieldingSince = time.Time{}
		return true
	case !theirs.After(g.precedence) || stored.Annotations[quarantinedKey] != wanted.Annotations[quarantinedKey] ||
		len(stored.Webhooks) == 0 || !slices.Equal(stored.Webhooks[0].ClientConfig.CABundle, g.keys.bundle()):
		return false
	}
	// A rolling update soon ends this replica. If it goes on, the other may be the one that has gone.
	if g.yieldingSince = cmp.Or(g.yieldingSince, time.Now()); time.Since(g.yieldingSince) < 5*g.Overlap {
		return true
	}
	g.precedence = time.Now()
	return false
}

// write leaves a conflict to the next look: another replica has just written.
func (g *Guard) write(ctx context.Context, wanted *registration) error {
	namespace, err := g.core.Namespaces().Get(ctx, g.Namespace, metav1.GetOptions{})
	if err != nil {
		return err
	} else if namespace.DeletionTimestamp != nil {
		return errors.New("the namespace " + g.Namespace + ", which owns it, is being deleted")
	}
	if wanted.ResourceVersion == "" {
		created, err := g.registrations.Apply(ctx, registrationapply.ValidatingWebhookConfiguration(endpoints.GuardName),
			applying)
		if err != nil || len(created.Webhooks) > 0 {
			return err
		}
		wanted.Name, wanted.ResourceVersion = created.Name, created.ResourceVersion
	}
	wanted.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "v1", Kind: gardener.Namespaces.Kind, Name: namespace.Name, UID: namespace.UID, Controller: new(true)},
	}
	wanted.Annotations[precedenceKey], wanted.Annotations[sealKey] = g.precedence.Format(time.RFC3339Nano), seal(wanted)
	if _, err = g.registrations.Update(ctx, wanted, metav1.UpdateOptions{}); err == nil {
		g.log.Info("The registration has been written", "quarantined", wanted.Annotations[quarantinedKey])
	} else if !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// quarantined reads a Namespace live where the registration disagrees with our watch, so that a replica which lags
// never undoes what another has written.
func (g *Guard) quarantined(ctx context.Context, annotation string) (clients []gardener.Client, _ error) {
	seen, listed := map[string]gardener.Client{}, strings.FieldsFunc(annotation, func(c rune) bool { return c == ',' })
	for _, label := range listed {
		seen[label] = gardener.ByLabel(label)
	}
	watched := g.set.Garden.Quarantined()
	for _, client := range watched {
		seen[client.String()] = client
	}
	for _, label := range slices.Sorted(maps.Keys(seen)) {
		client := seen[label]
		if !slices.Contains(listed, label) || !slices.Contains(watched, client) {
			name, key := client.Quarantine()
			namespace, err := g.core.Namespaces().Get(ctx, name, metav1.GetOptions{})
			if err != nil && !apierrors.IsNotFound(err) {
				return nil, err
			} else if err != nil || !metav1.HasLabel(namespace.ObjectMeta, key) {
				continue
			}
		}
		clients = append(clients, client)
	}
	return clients, nil
}

// webhooks spells out what the API server would fill in, so that the stored ones compare equal.
func (g *Guard) webhooks(quarantined []gardener.Client) (hooks []registrationv1.ValidatingWebhook) {
	e := endpoints.ClientWrites
	address := strings.TrimRight(g.URL, "/") + e.Path
	target := registrationv1.WebhookClientConfig{URL: &address, CABundle: g.keys.bundle()}
	for _, entry := range append(e.Entries(g.set.Config), endpoints.QuarantineEntries(quarantined)...) {
		hook := e.Webhook(entry, target)
		hook.NamespaceSelector, hook.ObjectSelector = &metav1.LabelSelector{}, &metav1.LabelSelector{}
		hook.Rules = slices.Clone(hook.Rules)
		for i := range hook.Rules {
			hook.Rules[i].Scope = new(registrationv1.AllScopes)
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

package apiserver

import (
	"bytes"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// readBundles works out which CAs the APIServices must trust now, and returns the APIServices that need an update.
func (r *run) readBundles(ctx context.Context) (outdated []*object.Object, err error) {
	type registration struct {
		Spec struct {
			CABundle []byte `json:"caBundle"`
		} `json:"spec"`
	}
	r.caBundle, r.transitionalBundles = r.authority.bundle, map[schema.GroupVersion][]byte{}
	for _, api := range servedAPIs {
		live, err := engine.Get[registration](ctx, r.virtual, object.RefOf(apiService(api, nil)))
		if err != nil {
			return nil, err
		}
		if live == nil {
			continue
		}
		bundle := r.caBundle
		if union := transitionalBundle(live.Spec.CABundle, r.caBundle); union != nil {
			r.transitionalBundles[api], bundle = union, union
		}
		if !bytes.Equal(bundle, live.Spec.CABundle) {
			outdated = append(outdated, apiService(api, bundle))
		}
	}
	return outdated, nil
}

// publishCAs makes the APIServices trust a new CA before any pod can serve a certificate from it.
func (r *run) publishCAs(ctx context.Context) error {
	outdated, err := r.readBundles(ctx)
	if len(outdated) == 0 {
		return err
	}
	return r.virtual.Apply(ctx, r.virtualSet(r.facts).With(outdated...))
}

// deployVirtual takes a CA out of the APIServices only when no pod can still serve a certificate from it.
func (r *run) deployVirtual(ctx context.Context) error {
	if _, err := r.readBundles(ctx); err != nil {
		return err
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

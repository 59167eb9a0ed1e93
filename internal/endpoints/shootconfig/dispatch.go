// Package shootconfig checks the ConfigMaps that configure a Shoot's kube-apiserver, both when a Shoot starts to use
// one and when one that is in use changes.
package shootconfig

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// document is one of the three sorts of ConfigMap.
type document struct {
	dataKey string
	index   state.Index
	// shootsNeeded is how many of the Shoots that name a ConfigMap its check looks at.
	shootsNeeded int
	configMap    func(*state.Shoot) string
	// affected reports a change of a Shoot that calls for a new check of the same ConfigMap.
	affected func(old, shoot *state.Shoot) bool
	check    func(ctx context.Context, c *rule.Call, text []byte, shoots []*state.Shoot) admission.Verdict
}

// checks bounds how many documents a tenant holds in memory while they wait for a slot or a read. The size of its
// requests does not: a small Shoot can name a large ConfigMap.
var checks = fair.NewPool(math.MaxInt64, 8)

type configMap struct {
	gardener.Header
	Data struct {
		Policy string `json:"policy"`
		Config string `json:"config.yaml"`
	} `json:"data"`
}

func (d document) textIn(c *configMap) string {
	if d.dataKey == "policy" {
		return c.Data.Policy
	}
	return c.Data.Config
}

func (d document) decide(ctx context.Context, c *rule.Call) admission.Verdict {
	switch kind := gardener.ByKind(c.Kind.Group, c.Kind.Kind); {
	case kind == gardener.Shoots:
		return d.decideShoot(ctx, c)
	case kind == gardener.ConfigMaps && c.Operation == admissionv1.Update:
		return d.decideConfigMap(ctx, c)
	case c.Kind.Group == "operator.gardener.cloud" && c.Kind.Kind == "Garden":
		if garden, err := gardener.MetadataOf(c.Object); err != nil || garden.DeletionTimestamp == "" {
			return admission.Deny(http.StatusInternalServerError, rule.WrongRequest,
				"a Garden is checked by gardener-operator, not here")
		}
	}
	return admission.Allow(rule.NotApplicable)
}

func (d document) decideShoot(ctx context.Context, c *rule.Call) admission.Verdict {
	if c.Operation == admissionv1.Update && (sameFromSpecOn(c.OldObject, c.Object) || sameSpec(c.OldObject, c.Object)) {
		return admission.Allow(rule.NotApplicable)
	}
	shoot, err := state.ParseShoot(c.Object)
	if err != nil {
		return undecodable(fmt.Errorf("object: %w", err))
	}
	key := gardener.Key{Namespace: shoot.Namespace, Name: d.configMap(shoot.Shoot)}
	if shoot.Deleting || key.Name == "" {
		return admission.Allow(rule.NotApplicable)
	}
	if c.Operation == admissionv1.Update {
		old, err := state.ParseShoot(c.OldObject)
		if err != nil {
			return undecodable(fmt.Errorf("oldObject: %w", err))
		}
		if key.Name == d.configMap(old.Shoot) && shoot.KubernetesVersion == old.KubernetesVersion &&
			!d.affected(old.Shoot, shoot.Shoot) {
			return admission.Allow(rule.NotApplicable)
		}
	}
	release, err := checks.Acquire(ctx, 1)
	if err != nil {
		return invalid(decode.ErrBusy)
	}
	defer release()
	var stored configMap
	if found, err := c.Get(ctx, gardener.ConfigMaps, key, state.Whole, &stored); err != nil {
		return rule.Undecided(err)
	} else if !found {
		return admission.Deny(http.StatusUnprocessableEntity, rule.ObjectMissing,
			fmt.Sprintf("ConfigMap %s does not exist", key))
	}
	return d.checkContent(ctx, c, key, d.textIn(&stored), []*state.Shoot{shoot.Shoot})
}

func (d document) decideConfigMap(ctx context.Context, c *rule.Call) admission.Verdict {
	var object, old configMap
	if err := rule.Decode("object", c.Object, gardener.ConfigMaps, &object); err != nil {
		return undecodable(err)
	}
	shoots := c.Garden.ShootsNaming(d.index, c.Key(), d.shootsNeeded)
	if len(shoots) == 0 {
		return admission.Allow(rule.NotApplicable)
	}
	text := d.textIn(&object)
	if text != "" {
		if err := rule.Decode("oldObject", c.OldObject, gardener.ConfigMaps, &old); err != nil {
			return undecodable(err)
		} else if text == d.textIn(&old) {
			return admission.Allow(rule.NotApplicable)
		}
	}
	release, err := checks.Acquire(ctx, 1)
	if err != nil {
		return invalid(decode.ErrBusy)
	}
	defer release()
	return d.checkContent(ctx, c, c.Key(), text, shoots)
}

func (d document) checkContent(ctx context.Context, c *rule.Call, key gardener.Key, text string,
	shoots []*state.Shoot) admission.Verdict {
	verdict := invalid(errors.New("the key is absent or empty"))
	if text != "" {
		verdict = d.check(ctx, c, []byte(text), shoots)
	}
	if verdict.Reason == rule.InvalidDocument || verdict.Reason == rule.PastLimit {
		verdict.Message = fmt.Sprintf("data.%s of ConfigMap %s: %s", d.dataKey, key, verdict.Message)
	}
	return verdict
}

func undecodable(err error) admission.Verdict {
	return admission.Deny(http.StatusInternalServerError, rule.MalformedObject, err.Error())
}

// invalid refuses a document, or says that there was no time to check it.
func invalid(err error) admission.Verdict {
	switch {
	case errors.Is(err, decode.ErrBusy):
		return admission.Deny(http.StatusTooManyRequests, rule.Overloaded, err.Error())
	case errors.Is(err, decode.ErrLimit):
		return admission.Deny(http.StatusUnprocessableEntity, rule.PastLimit, err.Error())
	case errors.Is(err, errWrongKind):
		return admission.Deny(http.StatusInternalServerError, rule.InvalidDocument, err.Error())
	}
	return admission.Deny(http.StatusUnprocessableEntity, rule.InvalidDocument, err.Error())
}

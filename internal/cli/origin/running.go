package origin

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
)

var registrations = &gardener.Resource{Group: "admissionregistration.k8s.io", Version: "v1",
	Plural: "validatingwebhookconfigurations", Kind: "ValidatingWebhookConfiguration"}

// findRunning asks a live garden whether our guard and our server run there, and with which settings.
func (o *Origin) findRunning(ctx context.Context, live state.Live) *endpoints.Running {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	running := &endpoints.Running{}
	object, err := live.Get(ctx, registrations, gardener.Key{Name: endpoints.GuardName}, state.MetadataOnly)
	switch {
	case err == nil:
		registration, _ := gardener.MetadataOf(object) // Get has read it
		running.Guard = descriptionIn(registration.Annotations[endpoints.DescriptionKey])
	case apierrors.IsForbidden(err):
		running.Unknown = "you may not read the guard's registration"
	case !errors.Is(err, state.ErrNotFound):
		running.Unknown = err.Error()
	}
	ask, err := o.Reviewer(1)
	if err == nil {
		question := query.Question{Identity: query.IdentityOf(gardener.ByLabel("-")),
			Action: query.Action{Verb: "get", Resource: endpoints.DescriptionKey}}
		answer, askErr := ask(ctx, question)
		running.Server, err = descriptionIn(answer.Reason), askErr
	}
	if err != nil {
		running.Unknown = "the authorizers could not be asked: " + err.Error()
	}
	return running
}

// descriptionIn passes over what other authorizers have added to a reason.
func descriptionIn(text string) *endpoints.Description {
	var description endpoints.Description
	start := strings.Index(text, `{"version":`)
	if start < 0 || json.NewDecoder(strings.NewReader(text[start:])).Decode(&description) != nil {
		return nil
	}
	return &description
}

package endpoints

import (
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Quarantine gives the refusals that hold at every endpoint and in every mode: of a user in quarantine, of a
// certificate in such a user's name, and of a client that sets or lifts a quarantine.
func (s *Set) Quarantine(r *admission.Request) (_ admission.Verdict, isRefused bool) {
	_, isClient := gardener.AnyClient(r.User, r.Groups)
	resource := gardener.ByPlural(r.Resource.Group, r.Resource.Resource)
	switch {
	case s.Garden.InQuarantine(r.User) && !s.IgnoresQuarantine:
		return rule.Forbid(rule.Quarantined, authorizer.InQuarantine), true
	case !isClient && !gardener.IsBootstrapper(r.User):
	case !s.Garden.KnowsQuarantines():
		return admission.Deny(http.StatusInternalServerError, rule.NotReady,
			"cannot decide before namespaces have been loaded"), true
	case resource == gardener.Namespaces && !slices.Equal(quarantinedBy(r.Object), quarantinedBy(r.OldObject)):
		return rule.Forbid(rule.Quarantined, "a client may not set or remove the label "+gardener.QuarantineLabel), true
	case resource == gardener.CertificateSigningRequests && r.Operation == admissionv1.Create:
		var csr struct {
			Spec gardener.CSRSpec `json:"spec"`
		}
		_ = decode.Salvage(r.Object, &csr) // one that cannot be read is for nobody, and gets no certificate
		if asked, isForClient := csr.Spec.Client(); isForClient && slices.ContainsFunc(s.Garden.Quarantined(),
			func(c gardener.Client) bool { return c.Is(asked.Kind, asked.Key) }) {
			return rule.Forbid(rule.Quarantined, asked.String()+" is in quarantine, and gets no certificate"), true
		}
	}
	return admission.Verdict{}, false
}

func quarantinedBy(object []byte) []gardener.Client {
	var namespace state.Namespace
	_ = decode.Salvage(object, &namespace) // a create has no old object, and a delete no new one
	return namespace.Quarantined()
}

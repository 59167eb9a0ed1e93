// Package difference names the causes of an answer that differs from that of Gardener's controller. Shadow mode and
// compare share it. A cause follows from our reason code and the request, never from the words of a message.
package difference

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/pkg/graph"
)

const (
	Correction  = "correction"
	Hardening   = "hardening"
	Lag         = "lag"
	Unexplained = "unexplained"
)

// Cause is why two answers differ.
type Cause struct {
	Sort string `json:"cause"`
	// Name is that of the correction or of the hardening rule.
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
}

// The corrections: where we differ on purpose, in every hardening mode.
var (
	LostEdge = Cause{Correction, "graph",
		"Gardener's controller has lost an edge that the objects still give. It finds it again when it restarts."}
	OlderField = Cause{Correction, "older-fields",
		"The path uses secretRef where credentialsRef is absent, which Gardener's controller ignores."}
	BootstrapWindow = Cause{Correction, "bootstrap-window",
		"We open the bootstrap window at the instant of expiry. Gardener's controller waits for an event."}
	MissingKind = Cause{Correction, "missing-kinds",
		"The garden does not serve a kind that could refer to the object, so we allow only leftovers to be deleted."}
	LaterGardener = Cause{Correction, "later-gardener",
		"We answer as Gardener releases after v1.150 do, and this one does not yet."}
	OwnSettings    = Cause{Correction, "own-settings", "We allow no client anything on the ConfigMap with our settings."}
	UnknownRequest = Cause{Correction, "unknown-requests",
		"Neither side has a rule for the request. Gardener's controller refuses it, and we allow it with a warning."}
	Deleting = Cause{Correction, "deleting",
		"We let an object that fails a check lose a finalizer, or have its deletion confirmed."}
	LogMode = Cause{Correction, "log-mode",
		"In log mode we also allow an object that cannot be counted or measured."}
	Limits         = Cause{Correction, "limits", "We refuse a document that would cost too much to check."}
	ProviderLabels = Cause{Correction, "provider-labels",
		"We trim a provider type, and skip one that makes no valid label."}
)

// The causes that have no name.
var (
	Lagging = Cause{Sort: Lag, Description: "One side saw a change first. Both agreed when they were asked again."}
	Unknown = Cause{Sort: Unexplained, Description: "No known difference accounts for these."}
)

// Compare orders causes by how much attention they need.
func Compare(a, b Cause) int {
	order := []string{Unexplained, Hardening, Correction, Lag}
	return cmp.Or(slices.Index(order, a.Sort)-slices.Index(order, b.Sort), strings.Compare(a.Name, b.Name))
}

func OfRule(name string) Cause {
	return Cause{Hardening, name, "The rule refuses these where it is enforced."}
}

// ByHardening gives the cause of a refusal whose reason code is a hardening rule's.
func ByHardening(reason string) (Cause, bool) {
	name, is := strings.CutPrefix(reason, endpoints.HardeningPrefix)
	return OfRule(name), is
}

// ByTable reports whether an authorizer's reason code follows from its table alone, whatever the garden holds.
func ByTable(reason string) bool {
	return slices.Contains([]string{
		authorizer.AlwaysAllowed, authorizer.SelectorMet, authorizer.NotAClient, authorizer.NoRule,
		authorizer.WrongNamespace, authorizer.WrongSubresource, authorizer.WrongVerb, authorizer.SelectorMissing,
		authorizer.NameMissing,
	}, reason)
}

// OfAuthorization is the cause of our result, where Gardener's controller decided the opposite. knowsPath says that
// it has allowed such a request before. Its refusal then means that it lost an edge, and not that its rules changed.
func OfAuthorization(set *endpoints.Set, request *authorization.Request, ours authorizer.Result, knowsPath bool) Cause {
	switch ofRule, byHardening := ByHardening(ours.Reason); {
	case byHardening:
		return ofRule
	case ours.Reason == authorizer.KindMissing:
		return MissingKind
	case ours.Reason == authorizer.OwnSettings:
		return OwnSettings
	case ours.Outcome == authorization.Allowed && request.Subresource == "metadata":
		return LaterGardener
	case ours.Reason != authorizer.PathFound:
		return Unknown
	}
	switch path := query.NewEvaluator(set).Path(ours); {
	case slices.ContainsFunc(path, func(h graph.Hop) bool { return strings.HasSuffix(h.Field, ".secretRef") }):
		return OlderField
	case slices.ContainsFunc(path, func(h graph.Hop) bool { return !h.OpensAfter.IsZero() }):
		return BootstrapWindow
	case knowsPath:
		return LostEdge
	}
	return Unknown
}

// OfAdmission is the cause of our verdict, where the review of Gardener's controller has another status code.
func OfAdmission(set *endpoints.Set, e *endpoints.Admission, request *admission.Request, ours admission.Verdict,
	theirCode int32) Cause {
	if cause, is := ByHardening(ours.Reason); is {
		return cause
	}
	hasNoRule := theirCode == http.StatusBadRequest &&
		(ours.Reason == rule.UnknownRequest || e.Covers(set.Config, request))
	switch {
	case hasNoRule && ours.Reason == rule.UnknownRequest:
		return UnknownRequest
	case hasNoRule && !e.OriginallyCovers(set.Config, request),
		ours.Reason == rule.PassedNewer && theirCode != http.StatusOK,
		ours.Reason == rule.NotOwn && theirCode == http.StatusOK && deletesBucketByUID(set, request):
		return LaterGardener
	case ours.Reason == rule.PastLimit:
		return Limits
	case ours.Reason == rule.DeletionStep && theirCode != http.StatusOK:
		return Deleting
	case ours.Reason == rule.LogMode && theirCode >= http.StatusInternalServerError:
		return LogMode
	}
	return Unknown
}

// deletesBucketByUID reports whether a seed deletes the bucket that is named after its UID. Gardener v1.150 allows
// that even if the bucket belongs to another seed.
func deletesBucketByUID(set *endpoints.Set, request *admission.Request) bool {
	client, _ := gardener.SeedClient(request.User, request.Groups)
	view := set.Garden.View()
	seed := view.Seed(client.Name)
	return request.Operation == admissionv1.Delete && request.Resource.Resource == gardener.BackupBuckets.Plural &&
		seed != nil && seed.UID == request.Name
}

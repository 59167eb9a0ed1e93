package isolation

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/judge"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// write is a request, decoded once for all checks.
type write struct {
	garden *state.View
	now    time.Time
	user   string
	// client is zero for a bootstrapper.
	client      gardener.Client
	operation   admissionv1.Operation
	subresource string
	subject
	row   *Row
	known knowledge
	// new and old are set if known is theObjects. The one that the operation lacks is empty.
	new, old *object
	// isUnreferenced is set for a delete of an object that is not in the client's graph.
	isUnreferenced, isAuthorization bool

	findings []*judge.Finding
}

// object is what the checks read of one. Its raw JSON is gone once the request is answered, so a condition, which may
// be evaluated later, must not look at it.
type object struct {
	parts
	raw []byte
	// trimmed is what the graphs would keep of it.
	trimmed state.Trimmed
}

type parts struct {
	gardener.Header
	Metadata metadata   `json:"metadata"`
	Spec     decode.Raw `json:"spec"`
	Status   decode.Raw `json:"status"`
	// The rest is of Secrets, ServiceAccounts and ClusterRoleBindings.
	Type string `json:"type"`
	Data struct {
		Description decode.Raw `json:"description"`
		ExtraGroups decode.Raw `json:"auth-extra-groups"`
	} `json:"data"`
	Secrets  decode.Raw `json:"secrets"`
	RoleRef  decode.Raw `json:"roleRef"`
	Subjects decode.Raw `json:"subjects"`
}

type metadata struct {
	Name   string `json:"name"`
	Labels struct {
		Role           *string `json:"gardener.cloud/role"`
		ShootName      string  `json:"shoot.gardener.cloud/name"`
		ShootNamespace string  `json:"shoot.gardener.cloud/namespace"`
	} `json:"labels"`
	Annotations struct {
		state.Grants
		Operation string `json:"gardener.cloud/operation"`
	} `json:"annotations"`
	Owners []gardener.Owner `json:"ownerReferences"`
}

// decode leaves a write whose objects cannot be read to be judged by its name.
func (w *write) decode(request *admission.Request) error {
	if w.operation == admissionv1.Create && w.subresource != "" ||
		w.operation == admissionv1.Delete && len(request.OldObject) == 0 {
		return nil
	}
	var both [2]object
	var newErr, oldErr error
	w.new, w.old, w.isNew = &both[0], &both[1], w.operation == admissionv1.Create
	if w.operation != admissionv1.Delete {
		w.new.raw, newErr = request.Object, rule.Decode("object", request.Object, w.resource, &w.new.parts)
	}
	if !w.isNew {
		w.old.raw, oldErr = request.OldObject, rule.Decode("oldObject", request.OldObject, w.resource, &w.old.parts)
	}
	if err := errors.Join(newErr, oldErr); err != nil {
		return fmt.Errorf("the write cannot be judged: %w", err)
	}
	judged := w.old
	if w.isNew {
		judged = w.new
	}
	// The request has no name if the API server generated it, or if a collection is deleted.
	w.key.Name = cmp.Or(w.key.Name, judged.Metadata.Name)
	// A Seed is owned by its name, and most writes to one change no field that could hold a reference.
	if kind := state.KindOf(w.resource); kind != nil && (w.resource != gardener.Seeds || w.mayAddReferences()) {
		for _, o := range [...]*object{w.new, w.old} {
			if o.raw != nil {
				o.trimmed = kind.Trim(o.raw)
			}
		}
	}
	w.known, w.record, w.metadata = theObjects, judged.trimmed, &judged.Metadata
	return nil
}

func (w *write) mayAddReferences() bool {
	return w.isNew || w.changesSpec() || !bytes.Equal(w.new.Status, w.old.Status) ||
		!bytes.Equal(w.new.Secrets, w.old.Secrets)
}

func (w *write) changesSpec() bool { return !decode.Equivalent(w.new.Spec, w.old.Spec) }

// object notes a finding that no live read can change.
func (w *write) object(name hardening.Rule, message string) *judge.Finding {
	return w.require(name, message, func(*state.View) bool { return false })
}

// require notes a finding unless a condition holds of the garden. The condition must be false where it lacks
// information: the judge then reads what it looked at, and asks again.
func (w *write) require(name hardening.Rule, message string, holds func(*state.View) bool) *judge.Finding {
	if w.isUnreferenced {
		name = hardening.RelatedDeletes
	}
	if w.isUnreferenced && w.isAuthorization { // the client needs to hear NotFound
		resource, key, otherwise := w.resource, w.key, holds
		holds = func(v *state.View) bool { return v.IsAbsent(resource, key, state.MetadataOnly) || otherwise(v) }
	}
	satisfied, certain := w.garden.Holds(holds)
	if satisfied {
		return nil
	}
	finding := &judge.Finding{Rule: name, Message: message}
	if !certain {
		finding.Recheck = func(v *state.View) string {
			if holds(v) {
				return ""
			}
			return message
		}
	}
	w.findings = append(w.findings, finding)
	return finding
}

// insist notes a finding unless something holds of the write itself.
func (w *write) insist(holds bool, name hardening.Rule, message string) {
	if !holds {
		w.object(name, message)
	}
}

func (o *object) decodeSpec(target any) bool {
	return o.Spec == nil || decode.Into(o.Spec, target) == nil
}

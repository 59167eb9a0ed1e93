package rule

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/pkg/admission"
)

// Reason codes of allowed requests.
const (
	NotApplicable  = "not-applicable"
	Passed         = "passed"
	PassedNewer    = "passed-since-v1.150"
	Exempt         = "exempt"
	DeletionStep   = "deletion-step"
	AlreadyExists  = "already-exists"
	LogMode        = "log-mode"
	Patched        = "patched"
	UnknownRequest = "unknown-request"
)

// Reason codes of refused requests.
const (
	WrongRequest        = "wrong-request"
	MalformedObject     = "malformed-object"
	ReadFailed          = "read-failed"
	NotReady            = "not-ready"
	Overloaded          = "overloaded"
	ObjectMissing       = "object-missing"
	ProjectNamespace    = "project-namespace"
	ShootsExist         = "shoots-exist"
	InvalidKubeconfig   = "invalid-kubeconfig"
	UnsafeKubeconfig    = "unsafe-kubeconfig"
	KubeconfigInUse     = "kubeconfig-in-use"
	SecondDomain        = "second-internal-domain"
	InvalidDomain       = "invalid-internal-domain"
	InvalidDocument     = "invalid-document"
	PastLimit           = "past-limit"
	Restricted          = "update-restricted"
	SizeExceeded        = "size-exceeded"
	CountExceeded       = "count-exceeded"
	Unlisted            = "unlisted"
	Quarantined         = "quarantined"
	NotOwn              = "not-own"
	InvalidObject       = "invalid-object"
	AlreadyBootstrapped = "already-bootstrapped"
	ProtectedFinalizer  = "protected-finalizer"
	ReservedName        = "reserved-name"
)

// NewerUnless marks an allow as one that only a Gardener after v1.150 gives, unless the condition holds.
func NewerUnless(always bool, verdict admission.Verdict) admission.Verdict {
	if verdict.Allowed && !always {
		verdict.Reason = PassedNewer
	}
	return verdict
}

// Forbid refuses with 403.
func Forbid(reason, message string) admission.Verdict {
	return admission.Deny(http.StatusForbidden, reason, message)
}

// Malformed refuses an object that does not decode.
func Malformed(err error) admission.Verdict {
	return admission.Deny(http.StatusBadRequest, MalformedObject, err.Error())
}

// Undecided refuses because a read failed.
func Undecided(err error) admission.Verdict {
	return admission.Deny(http.StatusInternalServerError, ReadFailed, "cannot decide: "+err.Error())
}

var statusReasons = map[int32]metav1.StatusReason{
	http.StatusBadRequest:          metav1.StatusReasonBadRequest,
	http.StatusForbidden:           metav1.StatusReasonForbidden,
	http.StatusConflict:            metav1.StatusReasonConflict,
	http.StatusUnprocessableEntity: metav1.StatusReasonInvalid,
	http.StatusInternalServerError: metav1.StatusReasonInternalError,
}

// WithStatusReason gives a refusal the Kubernetes reason that goes with its code.
func WithStatusReason(verdict admission.Verdict) admission.Verdict {
	if !verdict.Allowed {
		verdict.StatusReason = statusReasons[verdict.Code]
	}
	return verdict
}
